/* The built-in forms and the kinds of coefficient, against the plain element loop. */
#include "dofhandler/dofs.h"
#include "mesh/geometry.h"
#include "tests/reference/element_loop.h"
#include "tests/support/sample_grid.h"
#include "tests/support/support.h"

enum { DEGREE = 3, MAX_VALUES = 4000 };

/* An operator and the plain loop, which get the same terms. */
typedef struct {
    flm_dofs *dofs;
    flm_operator *op;
    test_system system;
} twins;

static flm_dofs *create_dofs(test_sample sample, flm_field field) {
    sample.distortion = sample.jitter = 0.04;
    flm_grid *grid = test_sample_grid(sample);
    flm_dofs *dofs;
    assert_ok(flm_dofs_create(grid, NULL, &dofs));
    assert_ok(flm_dofs_add_field(dofs, "u", &field));
    flm_grid_destroy(grid);
    return dofs;
}

static twins create(flm_dofs *dofs) {
    twins t = {.dofs = dofs, .system = test_system_create(dofs, 1.5)};
    assert_ok(flm_operator_create(test_context(), dofs, NULL, &t.op));
    return t;
}

static void add(twins *t, flm_builtin builtin, flm_term term, void (*form)(test_point *)) {
    term.quadrature_degree = DEGREE;
    assert_ok(flm_operator_add_builtin_sized(t->op, builtin, &term, sizeof term));
    test_system_add(&t->system, form, &term);
    flm_coefficient_destroy(term.coefficient);
}

static void compare(const twins *t) {
    flm_matrix *matrix;
    flm_vector *vector;
    assert_ok(flm_operator_create_matrix(t->op, &matrix));
    assert_ok(flm_operator_create_vector(t->op, &vector));
    assert_ok(flm_operator_assemble(t->op, t->system.t, matrix, vector));
    test_assert_matrix(matrix, &t->system);
    test_assert_vector(vector, t->system.vector);
    flm_matrix_destroy(matrix);
    flm_vector_destroy(vector);
}

static void finish(twins *t) {
    compare(t);
    test_system_free(&t->system);
    flm_operator_destroy(t->op);
    flm_dofs_destroy(t->dofs);
}

static flm_coefficient *coefficient(const twins *t, flm_coefficient_options options) {
    flm_coefficient *made;
    assert_ok(flm_coefficient_create(test_context(), t->dofs, &options, &made));
    return made;
}

#define EACH_COMPONENT for (int c = 0; c < TEST_COMPONENTS; c++)

static void mass(test_point *p) { EACH_COMPONENT p->g0[c][c] = 2 + p->x[0]; }
static void source(test_point *p) { EACH_COMPONENT p->f0[c] = p->t * p->x[1]; }
static void advection(test_point *p) { EACH_COMPONENT memcpy(p->g1[c][c], p->x, sizeof p->x); }

static void any_tensor(test_point *p) {
    EACH_COMPONENT for (int k = 0; k < 9; k++) p->g3[c][c][k / 3][k % 3] = 1 + k;
}

static void robin(test_point *p) {
    EACH_COMPONENT p->g0[c][c] = 3, p->f0[c] = p->normal[0] + p->normal[2] * p->x[1];
}

static void check_scalar_forms(test_sample sample, flm_field field) {
    twins t = create(create_dofs(sample, field));
    add(&t, FLM_MASS, (flm_term){.expression = "2 + x[0]"}, mass);
    add(&t, FLM_DIFFUSION, (flm_term){.expression = "1, 2, 3, 4, 5, 6, 7, 8, 9"}, any_tensor);
    add(&t, FLM_ADVECTION, (flm_term){.expression = "x[0], x[1], x[2]"}, advection);
    add(&t, FLM_SOURCE, (flm_term){.expression = "t * x[1]"}, source);
    add(&t, FLM_ROBIN,
        (flm_term){.facets = "boundary", .expression = "3, normal[0] + normal[2] * x[1]"}, robin);
    finish(&t);
}

static void warp(double x[3]) { x[2] = 0.3 * x[0] * x[1] + 0.5 * x[0]; }

TEST(scalar_forms_on_a_surface) {
    check_scalar_forms((test_sample){.type = FLM_QUADRILATERAL, .boxes = 4, .map = warp},
                       (flm_field){.components = 2});
}

TEST(scalar_forms_on_wedges) {
    if (test_small()) skip();
    check_scalar_forms((test_sample){.type = FLM_WEDGE, .boxes = 2}, (flm_field){0});
}

static void elasticity(test_point *p) {
    const double mu = 5 / 2.5, lambda = 5 * 0.25 / (1.25 * 0.5);
    for (int c = 0; c < 3; c++)
        for (int d = 0; d < 3; d++) {
            p->g3[c][d][c][d] += lambda;
            p->g3[c][c][d][d] += mu;
            p->g3[c][d][d][c] += mu;
        }
}

static void pressure(test_point *p) {
    for (int c = 0; c < 3; c++) p->f0[c] = -2 * p->normal[c];
}

TEST(elasticity_under_pressure) {
    twins t = create(create_dofs((test_sample){.type = FLM_HEXAHEDRON, .boxes = 2},
                                 (flm_field){.components = 3}));
    add(&t, FLM_ELASTICITY,
        (flm_term){.coefficient =
                       coefficient(&t, (flm_coefficient_options){.components = 2,
                                                                 .values = (double[]){5, 0.25}})},
        elasticity);
    add(&t, FLM_NEUMANN,
        (flm_term){.facets = "boundary",
                   .expression = "-2 * normal[0], -2 * normal[1], -2 * normal[2]"},
        pressure);
    finish(&t);
}

TEST(lumped_mass_has_the_row_sums) {
    twins t = create(create_dofs((test_sample){.type = FLM_QUADRILATERAL, .boxes = 3},
                                 (flm_field){.element = FLM_LAGRANGE_2}));
    add(&t, FLM_LUMPED_MASS, (flm_term){.expression = "2 + x[0]"}, mass);
    for (int64_t i = 0, n = t.system.size; i < n; i++)
        for (int64_t j = 0; j < n; j++) {
            if (j == i) continue;
            t.system.matrix[i * n + i] += t.system.matrix[i * n + j];
            t.system.matrix[i * n + j] = 0;
        }
    double diagonal[MAX_VALUES];
    for (int32_t i = 0; i < t.system.size; i++)
        diagonal[i] = t.system.matrix[i * t.system.size + i];
    add(&t, FLM_SOURCE, (flm_term){.cells = "odd", .expression = "t * x[1]"}, source);
    flm_vector *lumped;
    assert_ok(flm_operator_create_vector(t.op, &lumped));
    assert_ok(flm_operator_diagonal(t.op, 0, NULL, lumped));
    test_assert_vector(lumped, diagonal);
    flm_vector_destroy(lumped);
    finish(&t);
}

/* Linear, and so interpolated exactly. */
static double slope(const double x[3]) { return 3 + x[0] - 2 * x[1]; }
static void quadratic(const double x[3], double *value, void *unused) {
    (void)unused;
    *value = x[0] * x[1];
}

static void by_cell(test_point *p) {
    p->g0[0][0] = p->cell + (p->t < 1 ? 0 : p->t < 2 ? 100 : 200);
}
static void by_node(test_point *p) { p->g3[0][0][0][0] = p->g3[0][0][1][1] = slope(p->x); }
static void by_cell_and_node(test_point *p) { p->f0[0] = p->cell * slope(p->x); }
static void by_dof_as_argument(test_point *p) { p->f0[0] = 50 * sin(p->x[0] * p->x[1]); }

TEST(every_layout_of_a_coefficient) {
    twins t = create(create_dofs((test_sample){.type = FLM_TRIANGLE, .boxes = 4},
                                 (flm_field){.element = FLM_LAGRANGE_2}));
    const flm_grid *grid = t.dofs->grid;
    const int32_t cells = grid->cell_count;
    double values[MAX_VALUES];
    for (int32_t i = 0; i < 3 * cells; i++) values[i] = i % cells + 100 * floor((double)i / cells);
    flm_coefficient_options options = {
        .layout = FLM_PER_CELL, .values = values, .time_count = 2, .times = (double[]){1, 2}};
    add(&t, FLM_MASS, (flm_term){.coefficient = coefficient(&t, options)}, by_cell);

    for (int32_t node = 0; node < grid->node_count; node++)
        values[node] = slope(flm_node_position(grid, node));
    flm_coefficient *nodal = coefficient(&t, (flm_coefficient_options){.layout = FLM_PER_NODE});
    assert_ok(flm_coefficient_set(nodal, FLM_HOST, values, grid->node_count));
    add(&t, FLM_DIFFUSION, (flm_term){.coefficient = nodal}, by_node);

    for (int32_t i = 0; i < 3 * cells; i++)
        values[i] = floor(i / 3.0) * slope(flm_node_position(grid, grid->cells[i]));
    options = (flm_coefficient_options){.layout = FLM_PER_CELL_NODE, .values = values};
    add(&t, FLM_SOURCE, (flm_term){.cells = "odd", .coefficient = coefficient(&t, options)},
        by_cell_and_node);

    flm_vector *vector;
    assert_ok(flm_operator_create_vector(t.op, &vector));
    flm_coefficient *argument =
        coefficient(&t, (flm_coefficient_options){.layout = FLM_PER_DOF, .vector = vector});
    options = (flm_coefficient_options){.expression = "50 * sin(a[0])", .arguments = {argument}};
    add(&t, FLM_NEUMANN, (flm_term){.facets = "boundary", .coefficient = coefficient(&t, options)},
        by_dof_as_argument);
    flm_coefficient_destroy(argument);
    assert_ok(flm_dofs_interpolate(t.dofs, NULL, quadratic, NULL, values));
    assert_ok(flm_vector_set(vector, values));
    finish(&t);
    flm_vector_destroy(vector);
}

static void frame(int32_t cell, double axes[3][3]) {
    const double c = cos(cell), s = sin(cell);
    memcpy(axes, (double[3][3]){{c, 0.6 * s, 0.8 * s}, {0, 0.8, -0.6}}, sizeof(double[3][3]));
    flm_cross3(axes[0], axes[1], axes[2]);
}

static void orthotropic(test_point *p) {
    double axes[3][3];
    frame(p->cell, axes);
    for (int k = 0; k < 27; k++) {
        const int axis = k / 9, i = k / 3 % 3, j = k % 3;
        p->g3[0][0][i][j] += (7 - 3 * axis) * axes[axis][i] * axes[axis][j];
    }
}

TEST(a_spectral_tensor_ignores_length_and_sign) {
    twins t =
        create(create_dofs((test_sample){.type = FLM_TETRAHEDRON, .boxes = 2}, (flm_field){0}));
    double fibres[MAX_VALUES], axes[3][3];
    for (int32_t i = 0; i < 3 * t.dofs->grid->cell_count; i++) {
        frame(i / 3, axes);
        fibres[i] = axes[0][i % 3] * (i / 3 % 2 ? -2 : 0.5);
    }
    const flm_coefficient_options spectral = {
        .eigenvalues = coefficient(
            &t, (flm_coefficient_options){.components = 3, .values = (double[]){7, 4, 1}}),
        .fibre = coefficient(
            &t,
            (flm_coefficient_options){.components = 3, .layout = FLM_PER_CELL, .values = fibres}),
        .sheet = coefficient(&t, (flm_coefficient_options){.expression = "0, 4, -3"})};
    add(&t, FLM_DIFFUSION, (flm_term){.coefficient = coefficient(&t, spectral)}, orthotropic);
    add(&t, FLM_SOURCE, (flm_term){.expression = "t * x[1]"}, source);
    flm_coefficient_destroy(spectral.eigenvalues);
    flm_coefficient_destroy(spectral.fibre);
    flm_coefficient_destroy(spectral.sheet);
    finish(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(scalar_forms_on_a_surface),
                                       cmocka_unit_test(scalar_forms_on_wedges),
                                       cmocka_unit_test(elasticity_under_pressure),
                                       cmocka_unit_test(lumped_mass_has_the_row_sums),
                                       cmocka_unit_test(every_layout_of_a_coefficient),
                                       cmocka_unit_test(a_spectral_tensor_ignores_length_and_sign)};
    return test_run(tests);
}
