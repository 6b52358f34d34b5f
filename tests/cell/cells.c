#include "tests/cell/cells.h"

flm_cells *test_cells(const flm_model *model, flm_cells_options options) {
    flm_cells *cells;
    assert_ok(flm_cells_create(test_context(), model, &options, &cells));
    return cells;
}

double test_cell_value(const flm_cells *cells, int state, int cell) {
    double values[TEST_MAX_CELLS];
    assert_ok(flm_cells_get(cells, state, values));
    return values[cell];
}

void test_singular_voltages(const flm_model *model, flm_precision precision, flm_tables tables) {
    static const double centres[] = {-77,    -47.13, -47, -23,  -14.1, -10, 0,
                                     3.3328, 7.9,    15,  19.9, -150,  130};
    static const double offsets[] = {-0.1, 0.1, 0, 1e-13, -1e-9, 2e-6, -1e-4, 1e-3, -0.02, 0.06};
    enum { OFFSETS = FLM_LENGTH(offsets), COUNT = FLM_LENGTH(centres) * OFFSETS };
    double voltages[COUNT], before[COUNT], after[COUNT];
    for (int i = 0; i < COUNT; i++) voltages[i] = centres[i / OFFSETS] + offsets[i % OFFSETS];
    /* The last two are outside the tables. */
    const int count = tables == FLM_TABLES_ON ? COUNT : COUNT - 2 * OFFSETS;
    flm_cells *cells = test_cells(
        model, (flm_cells_options){precision, count, .longest_step = 0.01, .tables = tables});
    assert_ok(flm_cells_set(cells, cells->voltage, voltages));
    assert_ok(flm_cells_advance(cells, 0, 0.01, 2, 0));
    const double rounding = precision == FLM_SINGLE ? 3e-7 : 1e-15;
    for (int state = 0; state < cells->states; state++) {
        for (int i = 0; i < COUNT; i++)
            before[i] = state == cells->voltage ? voltages[i] : model->states[state].value;
        assert_ok(flm_cells_get(cells, state, after));
        for (int i = 0; i < count; i++) {
            const int first = i - i % OFFSETS;
            const double below = after[first] - before[first];
            const double above = after[first + 1] - before[first + 1];
            const double allowed =
                fabs(above - below) + 1e-3 * fabs(above) + rounding * fabs(before[i]);
            if (!(fabs(after[i] - before[i] - (below + above) / 2) <= allowed + 1e-30))
                fail_msg("%s, %s: at %.15g mV %s moves by %g, and beside it by %g and %g",
                         model->info.name, flm_precision_name(precision), voltages[i],
                         model->states[state].name, after[i] - before[i], below, above);
        }
    }
    flm_cells_destroy(cells);
}
