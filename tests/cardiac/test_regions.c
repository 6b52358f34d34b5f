/* Regions, their settings, their fibres, and cells of mixed dimensions. */
#include "tests/cardiac/tissue.h"

static const flm_region passive = {.tissue = FLM_TISSUE_PASSIVE, .conductivity = {1.4}};
static const flm_region excluded = {.tissue = FLM_TISSUE_EXCLUDED};
static const flm_stimulus pulse = {.duration = 1, .amplitude = 60};

static flm_region muscle(double sigma) {
    return (flm_region){.model = test_simple_model(), .conductivity = {sigma}};
}

static void add_region(flm_monodomain *tissue, const flm_selection *where, flm_region region) {
    assert_ok(flm_monodomain_add_region(tissue, where, &region));
}

static void set(flm_monodomain *tissue, int region, flm_setting setting) {
    assert_ok(flm_monodomain_add_setting(tissue, region, &setting));
}

static void run(flm_monodomain *tissue, double time) {
    assert_ok(flm_monodomain_start(tissue));
    assert_ok(flm_monodomain_advance(tissue, time));
}

/* Ten cells of 1 mm, with the nodal field x and a set of each kind. */
static flm_grid *ruler(void) {
    flm_grid *grid = test_cable(10, 10);
    const double x[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    assert_ok(flm_grid_add_field(grid, FLM_NODES, "x", 1, x));
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "11", 2, (const int32_t[]){1, 2}));
    assert_ok(flm_grid_add_set(grid, FLM_NODES, "lone", 1, (const int32_t[]){5}));
    return grid;
}

TEST(a_node_on_a_border_belongs_to_the_later_region) {
    flm_monodomain *cable = test_tissue(ruler(), explicit_steps);
    const flm_selection places[] = {
        {0},
        {.set = "11"},
        {.sphere = (const double[]){3.5, 0, 0, 0.5}},
        {.sets = (const char *const[]){"lone", "xmin", NULL}},
        {.field = "x", .range = {7, 9}, .box = (double[]){20, 1, 1, 8, 0, 0}}};
    for (int i = 0; i < FLM_LENGTH(places); i++) {
        add_region(cable, &places[i], passive);
        set(cable, i, (flm_setting){"V", .value = i + 1});
    }
    add_region(cable, TEST_BOX(9, 0, 0, 10, 0, 0), excluded);
    assert_ok(flm_monodomain_start(cable));
    const double *voltage = test_state(cable, "V");
    assert_memory_equal(voltage, ((const double[]){4, 2, 2, 3, 3, 4, 1, 1, 5, 5}),
                        10 * sizeof(double));
    assert_true(isnan(voltage[10]));
    const flm_monodomain_info info = test_describe(cable);
    assert_memory_equal(info.region_nodes, ((const int64_t[]){2, 2, 2, 2, 2, 0}),
                        6 * sizeof(int64_t));
    assert_int_equal(info.tissue_cells, 9);
    assert_int_equal(info.nodes, 11);
    flm_monodomain_destroy(cable);
}

/* With no conduction to speak of, each node is a cell on its own. */
static const double *durations(flm_monodomain *cable) {
    assert_ok(flm_monodomain_add_stimulus(cable, NULL, &pulse));
    run(cable, 120);
    const double *apd = test_map(cable, FLM_MAP_APD, 0);
    flm_monodomain_destroy(cable);
    return apd;
}

static flm_monodomain *lone_cells(void) {
    flm_monodomain_options options = explicit_steps;
    options.step = 0.1;
    options.tables = 2; /* they blur the gate's switch, and only where its parameter is uniform */
    flm_monodomain *cable = test_tissue(ruler(), options);
    add_region(cable, NULL, muscle(1e-12));
    set(cable, 0, (flm_setting){"tau_close", .value = 20});
    return cable;
}

TEST(a_parameter_changes_its_own_region_only) {
    const double *plain = durations(lone_cells());
    flm_monodomain *cable = lone_cells();
    add_region(cable, TEST_BOX(3, 0, 0, 10, 0, 0), muscle(1e-12));
    set(cable, 1, (flm_setting){"tau_close", .field = "x"});
    set(cable, 1, (flm_setting){"inward.tau_close", .value = 4, .scale = true});
    const double *apd = durations(cable);
    assert_true(plain[0] > 30);
    for (int node = 0; node < 3; node++) assert_near(apd[node], plain[node], 1e-6);
    assert_near(apd[5], plain[5], 1e-3); /* 5 * 4 = 20 */
    for (int node = 4; node <= 10; node++) assert_true(apd[node] > apd[node - 1] + 4);

    int index;
    flm_model_variable parameter;
    assert_ok(flm_model_find_parameter(test_simple_model(), "tau_close", &index));
    assert_ok(flm_model_parameter(test_simple_model(), index, &parameter));
    assert_near(parameter.value, 150, 0);
}

/* The gate is 1 at rest, and recovers from a beat with a time constant of 120 ms. */
TEST(prepacing_and_initial_values_are_by_region) {
    flm_monodomain *cable = test_tissue(ruler(), explicit_steps);
    flm_region paced = muscle(0.1);
    paced.prepace_beats = 3;
    paced.prepace_period = 400;
    add_region(cable, NULL, muscle(0.1));
    add_region(cable, TEST_BOX(4, 0, 0, 10, 0, 0), paced);
    add_region(cable, TEST_BOX(8, 0, 0, 10, 0, 0), paced);
    add_region(cable, TEST_BOX(10, 0, 0, 10, 0, 0), passive);
    set(cable, 0, (flm_setting){"h", .value = 0.1});
    set(cable, 0, (flm_setting){"h", .field = "x", .scale = true});
    set(cable, 2, (flm_setting){"h", .value = 0.5, .scale = true});
    assert_ok(flm_monodomain_start(cable));
    const double *h = test_state(cable, "h");
    assert_near(h[3], 0.3, 1e-15);
    assert_true(h[4] > 0.5 && h[4] < 0.9);
    assert_near(h[8], h[4] / 2, 1e-15);
    assert_true(isnan(h[10]));
    assert_near(test_state(cable, "V")[10], -80, 0);
    flm_monodomain_destroy(cable);
}

TEST(a_scar_stops_the_wave) {
    const flm_region scars[] = {excluded,
                                {.tissue = FLM_TISSUE_PASSIVE, .conductivity = {0.01}},
                                {.tissue = FLM_TISSUE_PASSIVE}};
    for (int i = 0; i < FLM_LENGTH(scars); i++) {
        flm_monodomain *cable = test_paced_cable(explicit_steps, 0);
        add_region(cable, TEST_BOX(3, 0, 0, 5, 0, 0), scars[i]);
        run(cable, 10);
        const double *times = test_map(cable, FLM_MAP_ACTIVATION, 0);
        for (int node = 0; node < 15; node++) assert_true(times[node] > 0);
        for (int node = 17; node <= 40; node++) assert_near(times[node], -1, 0);
        flm_monodomain_destroy(cable);
    }
}

/* The spread of heat from a point: its covariance grows by exactly 2 D t. */
static void find_diffusivity(flm_monodomain *block, const flm_grid *grid, double tensor[3][3]) {
    assert_ok(flm_monodomain_add_region(block, TEST_BOX(0), &passive));
    set(block, 0, (flm_setting){"V", .value = 0});
    set(block, 1, (flm_setting){"V", .value = 1});
    run(block, 0.02);
    const double *voltage = test_state(block, "V"), *x = flm_grid_coordinates(grid);
    memset(tensor, 0, sizeof(double[3][3]));
    for (int64_t node = 0; node < test_describe(block).nodes; node++)
        for (int i = 0; i < 9; i++)
            tensor[i / 3][i % 3] +=
                voltage[node] * x[3 * node + i / 3] * x[3 * node + i % 3] / 0.04;
    flm_monodomain_destroy(block);
}

static flm_grid *block_with_fibres(flm_entity kind, const double fibre[3]) {
    flm_grid *grid = test_box(
        (flm_box){FLM_TETRAHEDRON, .cells = {4, 4, 4}, .corner = {-2, -2, -2}, .size = {4, 4, 4}});
    double fibres[6 * 64][3];
    uint64_t seed = 1;
    for (int i = 0; i < FLM_LENGTH(fibres); i++) {
        const double sign = test_random(&seed) < 0.5 ? -1 : 1;
        for (int k = 0; k < 3; k++) fibres[i][k] = sign * fibre[k];
    }
    assert_ok(flm_grid_add_field(grid, kind, "fibre", 3, *fibres));
    return grid;
}

static void check_tensor(flm_entity kind, const double fibre[3], flm_monodomain_options options,
                         const double sigma[3], const double expected[3][3]) {
    flm_grid *grid = block_with_fibres(kind, fibre);
    flm_monodomain *block;
    assert_ok(flm_monodomain_create(test_context(), grid, &options, &block));
    add_region(block, NULL,
               (flm_region){.tissue = FLM_TISSUE_PASSIVE,
                            .conductivity = {1.4 * sigma[0], 1.4 * sigma[1], 1.4 * sigma[2]}});
    double tensor[3][3];
    find_diffusivity(block, grid, tensor);
    assert_near(test_largest_difference(*tensor, *expected, 9), 0, 1e-9);
    flm_grid_destroy(grid);
}

TEST(fibres_of_any_length_and_sign_give_the_tensor) {
    const double oblique[3][3] = {{1.36, 0.48, 0}, {0.48, 1.64, 0}, {0, 0, 1}};
    check_tensor(FLM_CELLS, TEST_POINT(3, 4), explicit_steps, TEST_POINT(2, 1), oblique);
    assert_contains(test_notices(), "384 fibres were not of unit length");
    check_tensor(FLM_CELLS, TEST_POINT(0), explicit_steps, TEST_POINT(2, 1),
                 (const double[3][3]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
    assert_contains(test_notices(), "384 fibres are zero");
    if (test_small()) return;
    flm_monodomain_options sheets = explicit_steps;
    sheets.sheet[2] = 1;
    const double orthotropic[3][3] = {{1.36, 0.48, 0}, {0.48, 1.64, 0}, {0, 0, 1.5}};
    check_tensor(FLM_NODES, TEST_POINT(0.6, 0.8), sheets, TEST_POINT(2, 1.5, 1), orthotropic);
}

/* Two tetrahedra that share no node; a face and an edge of the first; a line that joins the two;
 * and a node in no cell. The first node starts warm. Gives V after one step. */
static const double *warm_mixed_cells(const char *named, double thickness) {
    const double x[] = {0, 0,  0, 1, 0,  0, 0, 1,  0, 0, 0, 1, -2, 0,
                        0, -3, 0, 0, -2, 0, 1, -2, 1, 0, 9, 9, 9};
    const int32_t cells[] = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 0, 3, 0, 4};
    const flm_shape shapes[] = {FLM_TETRAHEDRON, FLM_TETRAHEDRON, FLM_TRIANGLE, FLM_LINE, FLM_LINE};
    flm_grid *grid;
    assert_ok(flm_grid_create(&(flm_grid_arrays){9, x, 5, cells, .shapes = shapes}, &grid));
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "face", 1, (const int32_t[]){2}));
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "edge", 1, (const int32_t[]){3}));
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "clash", 3, (const int32_t[]){0, 2, 3}));
    flm_monodomain *tissue = test_tissue(grid, explicit_steps);
    flm_region thin = passive;
    thin.thickness = thickness;
    add_region(tissue, NULL, passive);
    add_region(tissue, &(flm_selection){.set = named}, thin);
    add_region(tissue, TEST_BOX(0), passive);
    for (int i = 0; i < 3; i++) set(tissue, i, (flm_setting){"V", .value = i == 2});
    run(tissue, 0.02);
    assert_near(test_map(tissue, FLM_MAP_ACTIVATION, 0)[8], -1, 0);
    const double *voltage = test_state(tissue, "V");
    flm_monodomain_destroy(tissue);
    return voltage;
}

/* A tetrahedron here gives a node a mass of 1/24, and an edge from the right angle 1/6 of
 * stiffness. */
TEST(lines_conduct_and_boundary_cells_only_on_request) {
    const double dt = 0.02, alone = dt * 4;
    const double *plain = warm_mixed_cells(NULL, 0);
    assert_contains(test_notices(), "2 lines or faces mark parts of the mesh");
    assert_near(plain[4], dt * 0.5 / (1 + 1.0 / 24), 1e-12);
    assert_near(plain[1], alone, 1e-12);
    assert_near(plain[3], alone, 1e-12);
    assert_true(isnan(plain[8]));
    assert_near(test_largest_difference(warm_mixed_cells("face", 0), plain, 8), 0, 1e-15);
    assert_near(test_largest_difference(warm_mixed_cells("clash", 1), plain, 8), 0, 1e-15);
    assert_near(warm_mixed_cells("edge", 0.5)[3], dt * (1.0 / 6 + 0.25) / (1.0 / 24 + 0.125),
                1e-12);
    assert_near(warm_mixed_cells("face", 0.5)[1], dt * (1.0 / 6 + 0.25) / (1.0 / 24 + 1.0 / 12),
                1e-12);
}

static void refuse_start(flm_monodomain *tissue, const char *message) {
    assert_fails(flm_monodomain_start(tissue), FLM_ERROR_ARGUMENT, message);
    flm_monodomain_destroy(tissue);
}

TEST(bad_regions_are_refused) {
    flm_monodomain *cable = test_tissue(ruler(), explicit_steps);
    const struct {
        flm_selection where;
        flm_region region;
        const char *message;
    } cases[] = {{{0}, {.conductivity = {1}}, "region 1: excitable tissue needs a cell model"},
                 {{0}, {"wall", .model = test_simple_model()}, "wall: the conductivity is 0"},
                 {{0}, {.tissue = FLM_TISSUE_PASSIVE, .conductivity = {1, -1}}, "is -1"},
                 {{.set = "loen"}, passive, "lone"},
                 {{.field = "x", .range = {2, 1}}, passive, "backwards"},
                 {{.field = "x", .range = {20, 30}}, passive, "no node and no cell"}};
    for (int i = 0; i < FLM_LENGTH(cases); i++)
        assert_fails(flm_monodomain_add_region(cable, &cases[i].where, &cases[i].region),
                     FLM_ERROR_ARGUMENT, cases[i].message);
    add_region(cable, &(flm_selection){.set = "11"}, muscle(1));
    assert_fails(flm_monodomain_add_setting(cable, 0, &(flm_setting){"tau_clos", .value = 1}),
                 FLM_ERROR_ARGUMENT, "tau_close");
    assert_fails(flm_monodomain_add_setting(cable, 1, &(flm_setting){"V", .value = 1}),
                 FLM_ERROR_ARGUMENT, "no region");
    refuse_start(cable, "8 cells are in no region");

    cable = test_tissue(ruler(), explicit_steps);
    add_region(cable, NULL, excluded);
    refuse_start(cable, "no cell is in the tissue");

    for (int sheets = 0; sheets < 2; sheets++) {
        flm_monodomain *block =
            test_tissue(test_box((flm_box){FLM_TETRAHEDRON, .cells = {1, 1, 1}}),
                        (flm_monodomain_options){.fibre = {sheets}});
        add_region(block, NULL,
                   (flm_region){.tissue = FLM_TISSUE_PASSIVE, .conductivity = {3, 2, 1}});
        refuse_start(block, sheets ? "need sheets" : "the mesh has none");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_on_a_border_belongs_to_the_later_region),
        cmocka_unit_test(a_parameter_changes_its_own_region_only),
        cmocka_unit_test(prepacing_and_initial_values_are_by_region),
        cmocka_unit_test(a_scar_stops_the_wave),
        cmocka_unit_test(fibres_of_any_length_and_sign_give_the_tensor),
        cmocka_unit_test(lines_conduct_and_boundary_cells_only_on_request),
        cmocka_unit_test(bad_regions_are_refused)};
    return test_run(tests);
}
