/* The pattern is built column by column, so that each row comes out sorted, and site by site, as
 * the components of a site have the same row. */
#include "dofhandler/dofs.h"

#include "src/core/memory.h"

#include <string.h>

/* Cells are counted through the subdomains, and arrays are indexed by the first dof of a site. */
typedef struct {
    const flm_dofs *dofs;
    int64_t *starts; /* into `cells`, which ascend for each site */
    int32_t *cells;
    int32_t *seen_by; /* the column that last met a site */
    int32_t *rows;    /* those of the present column */
} adjacency;

static void visit_incidences(adjacency *a, bool fill) {
    const flm_dofs *dofs = a->dofs;
    int32_t cell = 0;
    for (const flm_subdomain *s = dofs->subdomains; s < dofs->subdomains + dofs->subdomain_count;
         s++)
        for (int32_t index = 0; index < s->cell_count; index++, cell++)
            for (int f = 0; f < dofs->field_count; f++) {
                if (!s->bases[f]) continue;
                const int32_t *row = flm_subdomain_row(s, f, index);
                for (int i = 0, count = s->bases[f]->count; i < count; i++)
                    if (fill)
                        a->cells[a->starts[row[i] + 1]++] = cell;
                    else
                        a->starts[row[i] + 1]++;
            }
}

static flm_status create_adjacency(adjacency *a) {
    const int64_t count = a->dofs->count;
    FLM_TRY(FLM_NEW(a->starts, count + 1));
    FLM_TRY(FLM_NEW(a->seen_by, count));
    FLM_TRY(FLM_NEW(a->rows, count + 1));
    visit_incidences(a, false);
    int64_t total = 0;
    for (int64_t dof = 0; dof < count; dof++) {
        const int64_t cells = a->starts[dof + 1];
        a->starts[dof + 1] = total;
        total += cells;
    }
    FLM_TRY(FLM_NEW(a->cells, total));
    visit_incidences(a, true);
    return FLM_OK;
}

/* Has no branch on whether a site is new, which would be unpredictable. */
static inline int32_t add_rows(const adjacency *a, int32_t column, const int32_t *table, int width,
                               int64_t first, int64_t end, int32_t first_cell, int32_t count) {
    int32_t *restrict rows = a->rows, *restrict seen_by = a->seen_by;
    for (int64_t k = first; k < end; k++) {
        const int32_t *sites = table + (int64_t)(a->cells[k] - first_cell) * width;
#pragma GCC unroll 4
        for (int i = 0; i < width; i++) {
            const int32_t site = rows[count] = sites[i];
            count += seen_by[site] != column;
            seen_by[site] = column;
        }
    }
    return count;
}

/* Lists the sites whose rows have a site's columns, and returns their number. */
static int32_t find_rows(const adjacency *a, int32_t column) {
    const flm_dofs *dofs = a->dofs;
    int32_t count = 0, first_cell = 0;
    int64_t first = a->starts[column];
    for (const flm_subdomain *s = dofs->subdomains; first < a->starts[column + 1]; s++) {
        int64_t end = a->starts[column + 1];
        while (end > first && a->cells[end - 1] - first_cell >= s->cell_count) end--;
        for (int f = 0; f < dofs->field_count; f++)
            if (s->bases[f] && dofs->fields[f].couples >> dofs->site_fields[column] & 1)
                count = add_rows(a, column, s->site_dofs[f], s->bases[f]->count, first, end,
                                 first_cell, count);
        first = end;
        first_cell += s->cell_count;
    }
    return count;
}

/* A node of tetrahedra has more cells than neighbours, so its rows can wait in the place of its
 * cells, after their negated number, and need not be found twice. */
static void keep_rows(const adjacency *a, int32_t column, int32_t count) {
    if (!count || count >= a->starts[column + 1] - a->starts[column]) return;
    int32_t *place = a->cells + a->starts[column];
    *place = -count;
    memcpy(place + 1, a->rows, count * sizeof *place);
}

static bool couples_itself(const flm_dofs *dofs, int f) { return dofs->fields[f].couples >> f & 1; }

/* Leaves the start of each row in the offset after its own, from where filling moves it on. */
static flm_status count_entries(const adjacency *a, int32_t *offsets, int64_t *total) {
    const flm_dofs *dofs = a->dofs;
    memset(a->seen_by, -1, dofs->count * sizeof *a->seen_by);
    for (int32_t column = 0; column < dofs->count; column++) {
        const int8_t f = dofs->site_fields[column];
        if (f < 0) continue;
        const int width = dofs->fields[f].components;
        const int32_t count = find_rows(a, column);
        for (int32_t i = 0; i < count; i++) offsets[a->rows[i] + 1] += width;
        keep_rows(a, column, count);
        offsets[column + 1] += !couples_itself(dofs, f);
    }
    *total = 0;
    for (int32_t row = 0, length = 0; row < dofs->count; row++) {
        if (dofs->site_fields[row] >= 0) length = offsets[row + 1];
        offsets[row + 1] = (int32_t)*total;
        *total += length;
        if (*total > INT32_MAX)
            return flm_fail(FLM_ERROR_LIMIT,
                            "a matrix over these %d dofs has more than 2^31 - 1 nonzeros; use more "
                            "ranks, or apply the operator without a matrix",
                            dofs->count);
    }
    return FLM_OK;
}

static void fill_first_rows(const adjacency *a, int32_t *offsets, int32_t *columns) {
    const flm_dofs *dofs = a->dofs;
    memset(a->seen_by, -1, dofs->count * sizeof *a->seen_by);
    for (int32_t column = 0; column < dofs->count; column++) {
        const int8_t f = dofs->site_fields[column];
        if (f < 0) continue;
        const int32_t *kept = a->cells + a->starts[column], *rows = *kept < 0 ? kept + 1 : a->rows;
        const int32_t count = *kept < 0 ? -*kept : find_rows(a, column);
        for (int c = 0; c < dofs->fields[f].components; c++)
            for (int32_t i = 0; i < count; i++) columns[offsets[rows[i] + 1]++] = column + c;
        if (!couples_itself(dofs, f)) columns[offsets[column + 1]++] = column;
    }
}

static void copy_other_rows(const flm_dofs *dofs, int32_t *offsets, int32_t *columns) {
    bool diagonal_only = false;
    for (int32_t row = 0; row < dofs->count; row++) {
        if (dofs->site_fields[row] >= 0) {
            diagonal_only = !couples_itself(dofs, dofs->site_fields[row]);
            continue;
        }
        for (int32_t k = offsets[row - 1]; k < offsets[row]; k++)
            columns[offsets[row + 1]++] = columns[k] + (diagonal_only && columns[k] == row - 1);
    }
}

flm_status flm_dofs_sparsity(const flm_dofs *dofs, int32_t **offsets, int32_t **columns) {
    adjacency a = {.dofs = dofs};
    int64_t total;
    *offsets = *columns = NULL;
    flm_status status = create_adjacency(&a);
    if (!status) status = FLM_NEW(*offsets, dofs->count + (int64_t)1);
    if (!status) status = count_entries(&a, *offsets, &total);
    if (!status) status = FLM_NEW(*columns, total);
    if (!status) {
        fill_first_rows(&a, *offsets, *columns);
        copy_other_rows(dofs, *offsets, *columns);
    } else {
        free(*offsets);
        *offsets = NULL;
    }
    free(a.starts);
    free(a.cells);
    free(a.seen_by);
    free(a.rows);
    return status;
}
