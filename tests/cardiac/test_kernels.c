/* What the compilers make of the tissue's kernels. */
#include "tests/cardiac/tissue.h"

#include <glob.h>

/* An excitable region and a passive one. */
static void compile(flm_context *context, flm_model *model, flm_precision precision) {
    flm_grid *grid = test_cable(4, 4);
    const flm_monodomain_options options = {
        .precision = precision, .mass = FLM_MASS_LUMPED, .diffusion = FLM_DIFFUSION_EXPLICIT};
    flm_monodomain *cable;
    assert_ok(flm_monodomain_create(context, grid, &options, &cable));
    assert_ok(flm_monodomain_add_region(cable, NULL,
                                        &(flm_region){.model = model, .conductivity = {0.1}}));
    assert_ok(
        flm_monodomain_add_region(cable, TEST_BOX(0), &(flm_region){.tissue = FLM_TISSUE_PASSIVE}));
    assert_ok(flm_monodomain_start(cable));
    flm_monodomain_destroy(cable);
    flm_grid_destroy(grid);
}

TEST(nvrtc_compiles_them_without_spills_or_stray_doubles) {
    if (test_small()) skip();
    flm_context *context = test_offline_context();
    compile(context, test_ten_tusscher(), FLM_DOUBLE);
    compile(context, test_ten_tusscher(), FLM_SINGLE);
    assert_int_equal(test_offline_spill_bytes(context), 0);
    assert_int_equal(test_offline_local_bytes(context), 0);
    flm_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvrtc_compiles_them_without_spills_or_stray_doubles)};
    return test_run(tests);
}
