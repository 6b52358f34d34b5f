#include "tests/cardiac/tissue.h"

static flm_model *models[2];
static double **arrays;
static int64_t array_count, array_capacity;

__attribute__((destructor)) static void release(void) {
    for (int i = 0; i < FLM_LENGTH(models); i++) flm_model_destroy(models[i]);
    while (array_count) free(arrays[--array_count]);
    free(arrays);
}

static flm_model *load_once(const char *name, flm_model **model) {
    if (!*model) assert_ok(flm_model_load(name, NULL, model));
    return *model;
}

flm_model *test_ten_tusscher(void) { return load_once("tentusscher2006-epi", &models[0]); }

flm_model *test_simple_model(void) { return load_once("mitchell-schaeffer", &models[1]); }

flm_grid *test_box(flm_box box) {
    flm_grid *grid;
    assert_ok(flm_grid_box(&box, &grid));
    return grid;
}

flm_grid *test_cable(int cells, double length) {
    return test_box((flm_box){FLM_LINE, .cells = {cells}, .size = {length}});
}

flm_monodomain *test_tissue(flm_grid *grid, flm_monodomain_options options) {
    flm_monodomain *tissue;
    assert_ok(flm_monodomain_create(test_context(), grid, &options, &tissue));
    flm_grid_destroy(grid);
    return tissue;
}

flm_monodomain *test_paced_cable(flm_monodomain_options options, double period) {
    flm_monodomain *cable = test_tissue(test_cable(40, 8), options);
    assert_ok(flm_monodomain_add_region(
        cable, NULL, &(flm_region){.model = test_simple_model(), .conductivity = {0.4}}));
    assert_ok(flm_monodomain_add_stimulus(
        cable, TEST_BOX(0, 0, 0, 1, 0, 0),
        &(flm_stimulus){.duration = 1, .amplitude = 60, .period = period}));
    return cable;
}

flm_monodomain_info test_describe(const flm_monodomain *tissue) {
    flm_monodomain_info info;
    flm_monodomain_describe(tissue, &info);
    return info;
}

static double *nodal_array(const flm_monodomain *tissue) {
    assert_ok(FLM_RESERVE(arrays, array_capacity, array_count + 1));
    assert_ok(FLM_NEW(arrays[array_count], test_describe(tissue).nodes));
    return arrays[array_count++];
}

const double *test_state(flm_monodomain *tissue, const char *state) {
    double *values = nodal_array(tissue);
    assert_ok(flm_monodomain_get(tissue, state, values));
    return values;
}

const double *test_map(flm_monodomain *tissue, flm_map map, int beat) {
    double *values = nodal_array(tissue);
    assert_ok(flm_monodomain_map(tissue, map, beat, values, NULL));
    return values;
}

double test_largest_difference(const double *a, const double *b, int64_t count) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        assert_false(isnan(a[i] - b[i]));
        largest = fmax(largest, fabs(a[i] - b[i]));
    }
    return largest;
}

void test_niederer(flm_shape shape, double spacing, flm_monodomain_options options,
                   double times[9]) {
    static const double points[9][3] = {{0, 0, 0}, {0, 7, 0},  {20, 0, 0}, {20, 7, 0},    {0, 0, 3},
                                        {0, 7, 3}, {20, 0, 3}, {20, 7, 3}, {10, 3.5, 1.5}};
    /* The first point does not feel the rest of the slab. */
    flm_box box = {shape, .size = {test_small() ? 3 : 20, test_small() ? 3 : 7, 3}};
    for (int i = 0; i < 3; i++) box.cells[i] = (int32_t)lround(box.size[i] / spacing);
    options.fibre[0] = 1;
    if (options.step == 0) options.step = 0.01;
    flm_monodomain *slab = test_tissue(test_box(box), options);
    const flm_region muscle = {.model = test_ten_tusscher(),
                               .conductivity = {0.17 * 0.62 / 0.79, 0.019 * 0.24 / 0.259}};
    assert_ok(flm_monodomain_add_region(slab, NULL, &muscle));
    assert_ok(flm_monodomain_add_stimulus(slab, TEST_BOX(0, 0, 0, 1.5, 1.5, 1.5),
                                          &(flm_stimulus){.duration = 2, .amplitude = 35.714}));
    const int probes = test_small() ? 1 : 9;
    for (int i = 0; i < probes; i++) assert_ok(flm_monodomain_add_probe(slab, points[i]));
    assert_ok(flm_monodomain_start(slab));
    for (int slice = 1, active = 0; active < probes; slice++) {
        assert_true(slice < 150);
        assert_ok(flm_monodomain_advance(slab, 1.3 * slice));
        assert_ok(flm_monodomain_map(slab, FLM_MAP_ACTIVATION, 0, NULL, times));
        while (active < probes && times[active] >= 0) active++;
    }
    flm_monodomain_destroy(slab);
}
