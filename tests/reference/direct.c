/* L D L^T row by row, after nested dissection. A zero on the diagonal becomes slightly negative, so
 * that no pivoting is needed, and iterative refinement takes that error out again. */
#include "tests/reference/direct.h"

#include "tests/support/support.h"

#include <metis.h>

typedef struct {
    flm_csr a;
    double *values;
    idx_t *original, *place; /* of a reordered row, and the reverse */
    int32_t *parent, *visited;
    int64_t *starts, *ends; /* of the columns of L */
    int32_t *rows;
    double *lower, *diagonal, *work;
} factors;

static void dissect(factors *f) {
    idx_t n = f->a.rows, *offsets = flm_allocate(n + 1, sizeof *offsets);
    idx_t *neighbours = flm_allocate(f->a.nonzeros, sizeof *neighbours), count = 0;
    for (int32_t row = 0; row < n; offsets[++row] = count)
        for (int32_t k = f->a.host_offsets[row]; k < f->a.host_offsets[row + 1]; k++)
            if (f->a.host_columns[k] != row) neighbours[count++] = f->a.host_columns[k];
    assert_int_equal(METIS_NodeND(&n, offsets, neighbours, NULL, NULL, f->original, f->place),
                     METIS_OK);
    free(offsets);
    free(neighbours);
}

/* Puts the columns that a row of L has at the end of `list`, children before their parents in the
 * elimination tree, and returns where they start. */
static int32_t reach(factors *f, int32_t row, int32_t *list) {
    int32_t first = f->a.rows;
    f->visited[row] = row;
    const int32_t *offsets = f->a.host_offsets + f->original[row];
    for (int32_t k = offsets[0]; k < offsets[1]; k++) {
        int32_t length = 0;
        for (int32_t j = f->place[f->a.host_columns[k]]; j < row && f->visited[j] != row;
             j = f->parent[j]) {
            if (!f->parent[j]) f->parent[j] = row;
            f->visited[j] = row;
            list[length++] = j;
        }
        while (length) list[--first] = list[--length];
    }
    return first;
}

static void eliminate(factors *f, int32_t row, int32_t *list) {
    const int32_t *offsets = f->a.host_offsets + f->original[row];
    for (int32_t k = offsets[0]; k < offsets[1]; k++)
        if (f->place[f->a.host_columns[k]] <= row)
            f->work[f->place[f->a.host_columns[k]]] = f->values[k];
    double pivot = f->work[row] ? f->work[row] : -1e-8;
    for (int32_t i = reach(f, row, list); i < f->a.rows; i++) {
        const int32_t j = list[i];
        const double entry = f->work[j], factor = entry / f->diagonal[j];
        for (int64_t k = f->starts[j]; k < f->ends[j]; k++)
            f->work[f->rows[k]] -= f->lower[k] * entry;
        pivot -= factor * entry;
        f->rows[f->ends[j]] = row;
        f->lower[f->ends[j]++] = factor;
        f->work[j] = 0;
    }
    f->diagonal[row] = pivot;
    f->work[row] = 0;
}

static void factorise(factors *f) {
    const int32_t n = f->a.rows;
    int32_t *list = flm_allocate(n, sizeof *list);
    for (int32_t row = 0; row < n; row++)
        for (int32_t i = reach(f, row, list); i < n; i++) f->starts[list[i] + 1]++;
    for (int32_t j = 0; j < n; j++) f->starts[j + 1] += f->ends[j] = f->starts[j];
    f->rows = flm_allocate(f->starts[n], sizeof *f->rows);
    f->lower = flm_allocate(f->starts[n], sizeof *f->lower);
    for (int32_t row = 0; row < n; row++) eliminate(f, row, list);
    free(list);
}

static void refine(factors *f, const double *b, double *x) {
    const int32_t n = f->a.rows;
    double *y = f->work;
    for (int32_t row = 0; row < n; row++) {
        y[f->place[row]] = b[row];
        for (int32_t k = f->a.host_offsets[row]; k < f->a.host_offsets[row + 1]; k++)
            y[f->place[row]] -= f->values[k] * x[f->a.host_columns[k]];
    }
    for (int32_t j = 0; j < n; j++)
        for (int64_t k = f->starts[j]; k < f->ends[j]; k++) y[f->rows[k]] -= f->lower[k] * y[j];
    for (int32_t j = n; j--;) {
        y[j] /= f->diagonal[j];
        for (int64_t k = f->starts[j]; k < f->ends[j]; k++) y[j] -= f->lower[k] * y[f->rows[k]];
        x[f->original[j]] += y[j];
    }
}

void test_solve_directly(const flm_matrix *matrix, const flm_vector *b, flm_vector *x) {
    factors f;
    flm_matrix_csr(matrix, &f.a);
    const int32_t n = f.a.rows;
    double *load, *solution;
    void *const arrays[] = {f.values = flm_allocate(f.a.nonzeros, sizeof *f.values),
                            f.original = flm_allocate(n, sizeof *f.original),
                            f.place = flm_allocate(n, sizeof *f.place),
                            f.parent = flm_allocate(n, sizeof *f.parent),
                            f.visited = flm_allocate(n, sizeof *f.visited),
                            f.starts = flm_allocate(n + 1, sizeof *f.starts),
                            f.ends = flm_allocate(n, sizeof *f.ends),
                            f.diagonal = flm_allocate(n, sizeof *f.diagonal),
                            f.work = flm_allocate(n, sizeof *f.work),
                            load = flm_allocate(n, sizeof *load),
                            solution = flm_allocate(n, sizeof *solution)};
    assert_ok(flm_matrix_get(matrix, f.values));
    assert_ok(flm_vector_get(b, load));
    dissect(&f);
    factorise(&f);
    for (int step = 0; step < 4; step++) refine(&f, load, solution);
    assert_ok(flm_vector_set(x, solution));
    for (int i = 0; i < FLM_LENGTH(arrays); i++) free(arrays[i]);
    free(f.rows);
    free(f.lower);
}
