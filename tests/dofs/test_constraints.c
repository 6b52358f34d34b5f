/* Which dofs Dirichlet conditions hold, and to what. */
#include "dofhandler/constraints.h"
#include "tests/support/sample_grid.h"
#include "tests/support/support.h"

enum { MAX_DOFS = 2000, UNTOUCHED = -77 };

typedef struct {
    flm_dofs *dofs;
    flm_constraints *constraints;
    double x[MAX_DOFS][3], values[MAX_DOFS];
} problem;

/* Takes over the grid. */
static problem *create(flm_grid *grid, flm_field field) {
    problem *p = calloc(1, sizeof *p);
    assert_ok(flm_dofs_create(grid, NULL, &p->dofs));
    flm_grid_destroy(grid);
    assert_ok(flm_dofs_add_field(p->dofs, "u", &field));
    assert_ok(flm_constraints_create(p->dofs, &p->constraints));
    assert_true(p->dofs->count <= MAX_DOFS);
    assert_ok(flm_dofs_coordinates(p->dofs, p->x[0]));
    return p;
}

static void destroy(problem *p) {
    flm_dofs_destroy(p->dofs);
    flm_constraints_destroy(p->constraints);
    free(p);
}

/* The unit square, with the node set "origin". */
static problem *create_square(void) {
    flm_grid *grid;
    assert_ok(flm_grid_box(&(flm_box){.shape = FLM_TRIANGLE, .cells = {4, 4}}, &grid));
    assert_ok(flm_grid_add_set(grid, FLM_NODES, "origin", 1, (int32_t[]){0}));
    return create(grid, (flm_field){.element = FLM_LAGRANGE_2, .components = 2});
}

static flm_status impose(problem *p, flm_context *context, flm_precision precision, double t) {
    flm_vector *vector;
    assert_ok(flm_vector_create(context, precision, p->dofs->count, &vector));
    assert_ok(flm_vector_fill(vector, UNTOUCHED));
    const flm_status status = flm_constraints_impose(p->constraints, t, vector);
    if (!status) {
        const flm_activity before = context->activity;
        assert_ok(flm_constraints_impose(p->constraints, t, vector));
        flm_activity after = context->activity;
        after.launches = before.launches;
        assert_memory_equal(&before, &after, sizeof after);
        assert_ok(flm_vector_get(vector, p->values));
    }
    flm_vector_destroy(vector);
    return status;
}

static bool on_face(const double x[3], int axis, double at) { return fabs(x[axis] - at) < 1e-12; }

TEST(a_facet_set_holds_the_sites_on_it_and_no_others) {
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++) {
        const flm_element element = shape == FLM_PYRAMID ? 0 : shape == FLM_WEDGE ? 1 : 2;
        problem *p = create(test_sample_grid((test_sample){.type = shape, .boxes = 2}),
                            (flm_field){.element = element});
        assert_ok(flm_constraints_add(p->constraints, &(flm_dirichlet){.facets = "boundary"}));
        flm_constraints_info info;
        assert_ok(flm_constraints_describe(p->constraints, &info));
        int32_t count = 0;
        for (int32_t dof = 0; dof < p->dofs->count; dof++) {
            bool outside = false;
            for (int face = 0; face < 6; face++)
                outside |= on_face(p->x[dof], face / 2, face % 2 ? 1 : -1);
            if (outside) assert_int_equal(info.dofs[count++], dof);
        }
        assert_int_equal(info.count, count);
        destroy(p);
    }
}

TEST(an_interface_counts_from_either_side) {
    flm_grid *grid;
    assert_ok(flm_grid_box(&(flm_box){.shape = FLM_QUADRILATERAL, .cells = {2, 1}}, &grid));
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "right", 1, (int32_t[]){1}));
    assert_ok(flm_grid_add_set(grid, FLM_FACETS, "middle", 1, (int32_t[]){0, 1}));
    problem *p = create(grid, (flm_field){.element = FLM_LAGRANGE_3, .cells = "right"});
    assert_fails(flm_constraints_add(p->constraints, &(flm_dirichlet){.facets = "xmin"}),
                 FLM_ERROR_ARGUMENT, "\"xmin\": field \"u\" has no dof there");
    assert_ok(flm_constraints_add(p->constraints, &(flm_dirichlet){.facets = "middle"}));
    assert_ok(flm_constraints_close(p->constraints));
    assert_int_equal(p->constraints->count, 4);
    for (int i = 0; i < 4; i++) assert_true(on_face(p->x[p->constraints->constrained[i]], 0, 0.5));
    destroy(p);
}

static const flm_dirichlet conditions[] = {
    {.facets = "xmin", .expression = "pow(x[1], 2) + t, -t"},
    {.facets = "xmax", .components = 1 << 1, .values = (const double[]){NAN, 5}},
    {.facets = "ymin", .values = (const double[]){6, 7}},
    {.facets = "ymax",
     .priority = 1,
     .function = "void function(const flm_place *p, real *value) { value[1] = p->x[0] * p->t; }"},
    {.nodes = "origin", .components = 1 << 0}};

static double expected(const double x[3], int component, double t) {
    if (on_face(x, 1, 1)) return component ? x[0] * t : 0;
    if (on_face(x, 0, 0) && on_face(x, 1, 0) && component == 0) return 0;
    if (on_face(x, 0, 1) && component == 1) return 5;
    if (on_face(x, 0, 0)) return component ? -t : x[1] * x[1] + t;
    return on_face(x, 1, 0) ? 6 + component : UNTOUCHED;
}

TEST(conflicts_end_alike_in_any_order) {
    const int count = FLM_LENGTH(conditions);
    for (int stride = 1; stride < count; stride++) {
        problem *p = create_square();
        for (int i = 1; i <= count; i++)
            assert_ok(flm_constraints_add(p->constraints, &conditions[i * stride % count]));
        for (int t = 1; t <= (stride == 1 && !test_small() ? 3 : 1); t++) {
            assert_ok(impose(p, test_context(), t == 3 ? FLM_SINGLE : FLM_DOUBLE, t));
            for (int32_t dof = 0; dof < p->dofs->count; dof++)
                assert_near(p->values[dof], expected(p->x[dof], dof % 2, t), 1e-14);
        }
        destroy(p);
    }
}

TEST(values_follow_a_vector) {
    problem *p = create_square();
    flm_vector *source;
    assert_ok(flm_vector_create(test_context(), FLM_DOUBLE, p->dofs->count, &source));
    assert_ok(
        flm_constraints_add(p->constraints, &(flm_dirichlet){.facets = "xmax", .vector = source}));
    for (int round = 1; round <= 2; round++) {
        for (int32_t dof = 0; dof < p->dofs->count; dof++) p->values[dof] = round * dof;
        assert_ok(flm_vector_set(source, p->values));
        assert_ok(impose(p, test_context(), FLM_DOUBLE, 0));
        for (int32_t dof = 0; dof < p->dofs->count; dof++)
            assert_near(p->values[dof], on_face(p->x[dof], 0, 1) ? round * dof : UNTOUCHED, 0);
    }
    flm_vector_destroy(source);
    destroy(p);
}

TEST(mistakes_are_named) {
    const struct {
        flm_dirichlet condition;
        const char *message;
    } mistakes[] = {{{.facets = "xmim"}, "xmin"},
                    {{.field = "v", .facets = "xmax"}, "unknown field"},
                    {{0}, "needs a facet set or a node set"},
                    {{.facets = "xmax", .components = 4}, "no component 2"},
                    {{.facets = "xmax", .values = (double[]){0, NAN}}, "component 1 is not finite"},
                    {{.facets = "xmax", .values = (double[]){0, 0}, .expression = "0"}, "only one"},
                    {{.facets = "ymin", .components = 2}, "higher priority"}};
    problem *p = create_square();
    assert_ok(flm_constraints_add(p->constraints,
                                  &(flm_dirichlet){.facets = "ymin", .expression = "1,\n y"}));
    for (int i = 0; i < FLM_LENGTH(mistakes); i++)
        assert_fails(flm_constraints_add(p->constraints, &mistakes[i].condition),
                     FLM_ERROR_ARGUMENT, mistakes[i].message);
    assert_fails(impose(p, test_context(), FLM_DOUBLE, 0), FLM_ERROR_COMPILE, "expression:2");
    assert_fails(flm_constraints_add(p->constraints, conditions), FLM_ERROR_ARGUMENT, "in use");
    destroy(p);

    const char *const lists[][2] = {{"1, fmax(2, t), 3,", "3 expressions"}, {" ", "0 expressions"}};
    for (int i = 0; i < FLM_LENGTH(lists); i++) {
        p = create_square();
        assert_ok(flm_constraints_add(
            p->constraints, &(flm_dirichlet){.facets = "ymin", .expression = lists[i][0]}));
        assert_fails(impose(p, test_context(), FLM_DOUBLE, 0), FLM_ERROR_ARGUMENT, lists[i][1]);
        destroy(p);
    }
}

TEST(kernels_compile_for_a_gpu) {
    flm_context *context = test_offline_context();
    problem *p = create_square();
    for (int i = 0; i < 2; i++) assert_ok(flm_constraints_add(p->constraints, &conditions[i]));
    for (flm_precision precision = FLM_DOUBLE; precision <= FLM_SINGLE; precision++)
        assert_ok(flm_constraints_prepare(p->constraints, context, precision));
    assert_int_equal(test_offline_spill_bytes(context), 0);
    destroy(p);
    flm_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_facet_set_holds_the_sites_on_it_and_no_others),
        cmocka_unit_test(an_interface_counts_from_either_side),
        cmocka_unit_test(conflicts_end_alike_in_any_order),
        cmocka_unit_test(values_follow_a_vector),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(kernels_compile_for_a_gpu)};
    return test_run(tests);
}
