#include "tests/reference/element_loop.h"

#include "assembly/quadrature.h"
#include "dofhandler/dofs.h"
#include "mesh/geometry.h"
#include "tests/support/support.h"

test_system test_system_create(flm_dofs *dofs, double t) {
    assert_ok(flm_dofs_close(dofs));
    const int64_t n = dofs->count;
    return (test_system){.dofs = dofs,
                         .size = dofs->count,
                         .t = t,
                         .state = flm_allocate(n, sizeof(double)),
                         .matrix = flm_allocate(n * n, sizeof(double)),
                         .vector = flm_allocate(n, sizeof(double))};
}

void test_system_free(test_system *system) {
    free(system->state);
    free(system->matrix);
    free(system->vector);
}

/* One basis function at one point. */
typedef struct {
    int32_t dof;
    int field, component;
    double value, gradient[3];
} function;

/* Completes the tangents with unit normals, and finds the dual vectors. Returns the measure. */
static double find_duals(int dimension, double tangents[3][3], double duals[3][3]) {
    for (int r = dimension; r < 3; r++) {
        flm_cross3(tangents[0], r == 2 ? tangents[1] : (double[3]){0.1, 0.3, 1}, tangents[r]);
        const double length = flm_norm3(tangents[r]);
        for (int j = 0; j < 3; j++) tangents[r][j] /= length;
    }
    for (int r = 0; r < 3; r++) flm_cross3(tangents[(r + 1) % 3], tangents[(r + 2) % 3], duals[r]);
    const double determinant = flm_dot3(tangents[0], duals[0]);
    for (int k = 0; k < 9; k++) duals[k / 3][k % 3] /= determinant;
    return fabs(determinant);
}

static int list_functions(flm_dofs *dofs, int32_t cell, const double xi[3], double duals[3][3],
                          function *functions) {
    flm_cell_place place;
    assert_ok(flm_dofs_place(dofs, cell, &place));
    int count = 0;
    for (int f = 0, first = 0; f < dofs->field_count; first += dofs->fields[f++].components) {
        const flm_basis *basis = place.subdomain ? place.subdomain->bases[f] : NULL;
        if (!basis) continue;
        double values[FLM_MAX_SITES], slopes[FLM_MAX_SITES][3];
        flm_basis_tabulate(basis, 1, xi, values, slopes[0]);
        for (int i = 0; i < basis->count; i++)
            for (int c = 0; c < dofs->fields[f].components; c++, count++) {
                const int32_t dof = flm_subdomain_row(place.subdomain, f, place.index)[i] + c;
                functions[count] = (function){dof, f, first + c, values[i], {0}};
                for (int k = 0; k < 9; k++)
                    functions[count].gradient[k % 3] += slopes[i][k / 3] * duals[k / 3][k % 3];
            }
    }
    return count;
}

static double pair(const test_point *p, const function *v, const function *u) {
    const int c = v->component, d = u->component;
    double sum = v->value * (p->g0[c][d] * u->value + flm_dot3(p->g1[c][d], u->gradient));
    for (int i = 0; i < 3; i++)
        sum += v->gradient[i] * (p->g2[c][d][i] * u->value + flm_dot3(p->g3[c][d][i], u->gradient));
    return sum;
}

/* On a facet, `outward` is its normal in the reference cell, as long as the facet is large. */
static void add_point(test_system *s, void (*form)(test_point *), int32_t cell, const double xi[3],
                      double weight, const double *outward) {
    test_point p = {.cell = cell, .t = s->t};
    double tangents[3][3], duals[3][3];
    flm_cell_map(s->dofs->grid, cell, xi, p.x, tangents);
    weight *= find_duals(flm_cell_reference(s->dofs->grid, cell)->dimension, tangents, duals);
    if (outward) {
        for (int k = 0; k < 9; k++) p.normal[k % 3] += outward[k / 3] * duals[k / 3][k % 3];
        const double length = flm_norm3(p.normal);
        for (int j = 0; j < 3; j++) p.normal[j] /= length;
        weight *= length;
    }
    function functions[TEST_COMPONENTS * FLM_MAX_SITES];
    const function *end = functions + list_functions(s->dofs, cell, xi, duals, functions);
    for (const function *u = functions; u < end; u++) {
        p.u[u->component] += s->state[u->dof] * u->value;
        for (int j = 0; j < 3; j++) p.grad_u[u->component][j] += s->state[u->dof] * u->gradient[j];
    }
    form(&p);
    for (const function *v = functions; v < end; v++) {
        s->vector[v->dof] +=
            weight * (v->value * p.f0[v->component] + flm_dot3(v->gradient, p.f1[v->component]));
        for (const function *u = functions; u < end; u++)
            if (s->dofs->fields[v->field].couples >> u->field & 1)
                s->matrix[(int64_t)v->dof * s->size + u->dof] += weight * pair(&p, v, u);
    }
}

static void add_cell(test_system *s, void (*form)(test_point *), int32_t cell, int degree) {
    flm_quadrature rule;
    assert_ok(flm_quadrature_create(flm_cell_type_of(s->dofs->grid, cell)->shape, degree, &rule));
    for (int q = 0; q < rule.count; q++)
        add_point(s, form, cell, rule.points + 3 * q, rule.weights[q], NULL);
    flm_quadrature_free(&rule);
}

/* Of a surface or a volume. */
static void add_facet(test_system *s, void (*form)(test_point *), const int32_t *pair, int degree) {
    const flm_reference_cell *cell = flm_cell_reference(s->dofs->grid, pair[0]);
    const flm_reference_facet *facet = &cell->facets[pair[1]];
    const double *origin = cell->corners[facet->corners[0]];
    double sides[2][3] = {{0}, {0, 0, 1}}, outward[3];
    flm_subtract3(cell->corners[facet->corners[1]], origin, sides[0]);
    if (facet->corner_count > 2)
        flm_subtract3(cell->corners[facet->corners[facet->corner_count - 1]], origin, sides[1]);
    flm_cross3(sides[0], sides[1], outward);
    flm_quadrature rule;
    assert_ok(flm_quadrature_create(FLM_LINE + facet->corner_count - 2, degree, &rule));
    for (int q = 0; q < rule.count; q++) {
        double xi[3];
        for (int j = 0; j < 3; j++)
            xi[j] =
                origin[j] + rule.points[3 * q] * sides[0][j] + rule.points[3 * q + 1] * sides[1][j];
        add_point(s, form, pair[0], xi, rule.weights[q], outward);
    }
    flm_quadrature_free(&rule);
}

void test_system_add(test_system *system, void (*form)(test_point *p), const flm_term *term) {
    const flm_grid *grid = system->dofs->grid;
    int32_t count = grid->cell_count;
    const int32_t *members = NULL;
    if (term->cells) assert_ok(flm_grid_get_set(grid, FLM_CELLS, term->cells, &count, &members));
    if (term->facets) assert_ok(flm_grid_get_set(grid, FLM_FACETS, term->facets, &count, &members));
    for (int32_t i = 0; i < count; i++)
        if (term->facets)
            add_facet(system, form, members + 2 * i, term->quadrature_degree);
        else
            add_cell(system, form, members ? members[i] : i, term->quadrature_degree);
}

void test_assert_values(flm_precision precision, int64_t count, const double *found,
                        const double *expected) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++) largest = fmax(largest, fabs(expected[i]));
    assert_true(largest > 0);
    for (int64_t i = 0; i < count; i++)
        assert_near(found[i], expected[i], largest * (precision == FLM_SINGLE ? 1e-5 : 1e-13));
}

void test_assert_matrix(const flm_matrix *matrix, const test_system *system) {
    flm_csr csr;
    flm_matrix_csr(matrix, &csr);
    const int64_t n = system->size;
    double *values = flm_allocate(csr.nonzeros, sizeof *values);
    double *dense = flm_allocate(n * n, sizeof *dense);
    assert_ok(flm_matrix_get(matrix, values));
    for (int32_t row = 0; row < n; row++)
        for (int32_t k = csr.host_offsets[row]; k < csr.host_offsets[row + 1]; k++)
            dense[row * n + csr.host_columns[k]] = values[k];
    test_assert_values(csr.precision, n * n, dense, system->matrix);
    free(values);
    free(dense);
}

void test_assert_vector(const flm_vector *vector, const double *expected) {
    double *values = flm_allocate(flm_vector_size(vector), sizeof *values);
    assert_ok(flm_vector_get(vector, values));
    test_assert_values(flm_vector_precision(vector), flm_vector_size(vector), values, expected);
    free(values);
}
