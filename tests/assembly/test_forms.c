/* Users' texts, changing values, and grids that strain the kernel's indices and precision. */
#include "tests/assembly/fixture.h"

static fixture square(void) {
    return fixture_create(test_context(), unit_grid(FLM_TRIANGLE, 12), (flm_field){0},
                          (flm_operator_options){0});
}

static flm_coefficient *coefficient_of(const fixture *f, flm_coefficient_options options) {
    flm_coefficient *coefficient;
    assert_ok(flm_coefficient_create(f->context, f->dofs, &options, &coefficient));
    return coefficient;
}

#define CROWDED(value)                                                                             \
    "\xEF\xBB\xBF#include <math.h>\r\n"                                                            \
    "#define SCALE(v) \\\r\n (v) * t\r\n"                                                          \
    "typedef struct pair { real t, x[2]; } pair;\n"                                                \
    "enum { FIRST, COUNT = 2 };\n"                                                                 \
    "static const real t = " value ", args[COUNT] = {1, 0}, team = 0;\n"                           \
    "real weight(pair q) { return SCALE(q.t) * args[FIRST] + team + q.x[1]; }\n"

TEST(texts_with_the_same_names_share_a_kernel) {
    fixture f = square();
    flm_coefficient *five = coefficient_of(
        &f, (flm_coefficient_options){
                .function = CROWDED("5") "void function(const flm_place *p, real *value) {"
                                         " pair q = {p->t}; *value = weight(q); }"});
    const flm_form two = {.text = CROWDED("2") "static void form(flm_point *p) {"
                                               " pair q = {p->a[0]}; p->f0[0] = weight(q); }"};
    const flm_form three = {.text = CROWDED("3") "void form(flm_point *p) {"
                                                 " pair q = {p->a[0]}; p->f0[0] = weight(q); }"};
    assert_ok(flm_operator_add_form(f.op, &two, &(flm_term){.coefficient = five}));
    assert_ok(flm_operator_add_form(f.op, &three, &(flm_term){.expression = "fmax(t, 100)"}));
    const int64_t launches = f.context->activity.launches;
    assert_ok(flm_operator_assemble(f.op, 7, NULL, f.vector));
    assert_int_equal(f.context->activity.launches, launches + 1);
    assert_near(vector_sum(f.vector), 2 * 5 * 7 + 3 * 100, 1e-10);
    flm_coefficient_destroy(five);
    fixture_destroy(&f);
}

TEST(new_values_need_no_new_kernel) {
    fixture f = square();
    flm_coefficient *steps = coefficient_of(
        &f, (flm_coefficient_options){
                .values = (double[]){2, 3}, .time_count = 1, .times = (double[]){1}});
    assert_ok(flm_operator_add_mass(f.op, &(flm_term){.coefficient = steps}));
    assert_ok(flm_operator_assemble(f.op, 0.5, f.matrix, NULL));
    assert_near(matrix_sum(f.matrix), 2, 1e-12);
    flm_vector *on_device;
    assert_ok(flm_vector_create(f.context, FLM_DOUBLE, 2, &on_device));
    assert_ok(flm_vector_set(on_device, (double[]){4, 5}));

    const flm_activity before = f.context->activity;
    assert_ok(flm_coefficient_set(steps, FLM_DEVICE, flm_vector_data(on_device), 2));
    assert_ok(flm_operator_scale(f.op, 0, -10));
    assert_ok(flm_operator_assemble(f.op, 1, f.matrix, NULL));
    assert_int_equal(f.context->activity.module_loads, before.module_loads);
    assert_int_equal(f.context->activity.allocations, before.allocations);
    assert_int_equal(f.context->activity.uploads, before.uploads);
    assert_near(matrix_sum(f.matrix), -50, 1e-11);

    /* A term that comes later joins the kernel. */
    assert_ok(flm_operator_add_mass(f.op, NULL));
    assert_ok(flm_operator_assemble(f.op, 0, f.matrix, NULL));
    assert_near(matrix_sum(f.matrix), -39, 1e-11);
    flm_vector_destroy(on_device);
    flm_coefficient_destroy(steps);
    fixture_destroy(&f);
}

TEST(history_moves_on_only_at_a_commit) {
    fixture f = square();
    const flm_form counter = {.text = "void form(flm_point *p) { p->f0[0] = ++p->history[0]; }",
                              .nonlinear = true,
                              .history = 1};
    assert_ok(flm_operator_add_form(f.op, &counter,
                                    &(flm_term){.facets = "boundary", .quadrature_degree = 3}));
    flm_vector *history;
    int points;
    assert_ok(flm_operator_history(f.op, 0, &history, &points));
    assert_int_equal(points, 2);
    assert_int_equal(flm_vector_size(history), 4 * 12 * 2);
    assert_ok(flm_vector_fill(history, 5));
    for (int step = 6; step < 8; step++) {
        assert_ok(flm_operator_commit(f.op));
        for (int iteration = 0; iteration < 2; iteration++) {
            assert_ok(flm_operator_linearize(f.op, 0, NULL, NULL, f.vector));
            assert_near(vector_sum(f.vector), 4 * step, 1e-12);
        }
    }
    assert_near(vector_sum(history), 6 * flm_vector_size(history), 0);
    fixture_destroy(&f);
}

TEST(outputs_that_no_term_adds_to_are_zeroed) {
    fixture f = square();
    flm_csr csr;
    flm_matrix_csr(f.matrix, &csr);
    double *ones = flm_allocate(csr.nonzeros, sizeof *ones);
    for (int32_t k = 0; k < csr.nonzeros; k++) ones[k] = 1;
    assert_ok(flm_matrix_set(f.matrix, ones));
    assert_ok(flm_vector_set(f.vector, ones));
    assert_ok(flm_operator_assemble(f.op, 0, f.matrix, f.vector));
    assert_true(matrix_sum(f.matrix) == 0 && vector_sum(f.vector) == 0);
    free(ones);
    fixture_destroy(&f);
}

TEST(operators_share_what_is_uploaded) {
    fixture f = square();
    assert_ok(flm_operator_add_mass(f.op, NULL));
    assert_ok(flm_operator_assemble(f.op, 0, f.matrix, NULL));
    const int64_t bytes = f.context->bytes;
    flm_operator *other;
    assert_ok(flm_operator_create(f.context, f.dofs, NULL, &other));
    assert_ok(flm_operator_add_mass(other, NULL));
    assert_ok(flm_operator_scale(other, 0, 3));
    assert_ok(flm_operator_assemble(other, 0, f.matrix, NULL));
    assert_int_equal(f.context->bytes, bytes);
    assert_near(matrix_sum(f.matrix), 3, 1e-12);
    fixture_destroy(&f);
    flm_operator_destroy(other);
}

TEST(single_precision_holds_far_from_the_origin) {
    flm_grid *grid;
    assert_ok(flm_grid_box(&(flm_box){FLM_TRIANGLE, {12, 12}, {1e7, -3e6}, {1, 1}}, &grid));
    fixture f = fixture_create(test_context(), grid, (flm_field){0},
                               (flm_operator_options){.precision = FLM_SINGLE});
    assert_ok(flm_operator_add_source(f.op, &(flm_term){.expression = "x[1] / -3e6"}));
    assert_ok(flm_operator_assemble(f.op, 0, NULL, f.vector));
    double values[13 * 13], largest = 0;
    assert_ok(flm_vector_get(f.vector, values));
    for (int i = 0; i < FLM_LENGTH(values); i++) largest = fmax(largest, values[i]);
    assert_near(largest, 1.0 / 144, 1e-5 / 144);
    assert_near(vector_sum(f.vector), 1, 1e-5);
    fixture_destroy(&f);
}

/* Triangles round one node, whose row has an entry for every node. */
static void check_fan(int32_t count) {
    double(*x)[3] = flm_allocate(count + 1, sizeof *x);
    int32_t(*cells)[3] = flm_allocate(count, sizeof *cells);
    for (int32_t i = 0; i < count; i++) {
        x[i][0] = cos(2 * M_PI * i / count), x[i][1] = sin(2 * M_PI * i / count);
        cells[i][0] = count, cells[i][1] = i, cells[i][2] = (i + 1) % count;
    }
    flm_grid *grid;
    assert_ok(flm_grid_create(&(flm_grid_arrays){.node_count = count + 1,
                                                 .coordinates = x[0],
                                                 .cell_count = count,
                                                 .cells = cells[0],
                                                 .shape = FLM_TRIANGLE},
                              &grid));
    fixture f = fixture_create(test_context(), grid, (flm_field){0}, (flm_operator_options){0});
    assert_ok(flm_operator_add_mass(f.op, NULL));
    assert_ok(flm_operator_assemble(f.op, 0, f.matrix, NULL));
    flm_csr csr;
    flm_field_info field;
    flm_matrix_csr(f.matrix, &csr);
    assert_ok(flm_dofs_describe_field(f.dofs, NULL, &field));
    double *values = flm_allocate(csr.nonzeros, sizeof *values);
    assert_ok(flm_matrix_get(f.matrix, values));
    const int32_t hub = field.node_dofs[count];
    const double area = sin(2 * M_PI / count) / 2;
    for (int32_t k = csr.host_offsets[hub]; k < csr.host_offsets[hub + 1]; k++)
        assert_near(values[k] / (csr.host_columns[k] == hub ? count : 1), area / 6, 1e-9 * area);
    free(values);
    free(cells);
    free(x);
    fixture_destroy(&f);
}

TEST(rows_may_be_of_any_length) {
    check_fan(255);
    check_fan(256);
    if (!test_small()) check_fan(1 << 16);
}

TEST(a_field_may_have_many_components) {
    fixture f = fixture_create(test_context(), unit_grid(FLM_LINE, 9), (flm_field){.components = 8},
                               (flm_operator_options){0});
    assert_ok(flm_operator_add_mass(f.op, &(flm_term){.expression = "1, 2, 3, 4, 5, 6, 7, 8"}));
    assert_ok(flm_operator_assemble(f.op, 0, f.matrix, NULL));
    assert_near(matrix_sum(f.matrix), 36, 1e-12);
    fixture_destroy(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_with_the_same_names_share_a_kernel),
        cmocka_unit_test(new_values_need_no_new_kernel),
        cmocka_unit_test(history_moves_on_only_at_a_commit),
        cmocka_unit_test(outputs_that_no_term_adds_to_are_zeroed),
        cmocka_unit_test(operators_share_what_is_uploaded),
        cmocka_unit_test(single_precision_holds_far_from_the_origin),
        cmocka_unit_test(rows_may_be_of_any_length),
        cmocka_unit_test(a_field_may_have_many_components),
    };
    return test_run(tests);
}
