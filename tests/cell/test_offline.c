/* The cell kernels compile for a GPU, and stay in their precision and in registers.
 * Runs on the host alone. */
#include "tests/cell/cells.h"

TEST(ten_tusscher_compiles_without_spills) {
    flm_context *context = test_offline_context();
    flm_model *model = test_model_named("tentusscher2006-epi");
    for (flm_precision precision = FLM_DOUBLE; precision <= FLM_SINGLE; precision++) {
        for (flm_tables tables = FLM_TABLES_ON; tables <= FLM_TABLES_OFF; tables++) {
            flm_cells *cells;
            assert_ok(flm_cells_create(context, model,
                                       &(flm_cells_options){precision, 1, 0.02, .tables = tables},
                                       &cells));
            assert_ok(flm_cells_advance(cells, 0, 0.02, 1, 0));
            assert_int_equal(test_offline_spill_bytes(context), 0);
            assert_int_equal(test_offline_local_bytes(context), 0);
            flm_cells_destroy(cells);
        }
    }
    flm_model_destroy(model);
    flm_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ten_tusscher_compiles_without_spills)};
    return test_run(tests);
}
