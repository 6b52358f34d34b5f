/* Where an ensemble's data lives: on the device, in the caller's memory, or in batches. */
#include "tests/ensemble/solving.h"

enum { COUNT = 700, ROWS = 5 };

/* An oscillator whose text has branches, loops, helpers, slices and a table of shared values. */
static const char text[] =
    "#include <math.h>\n"
    "#define TERMS 40\n"
    "static double step(const double *values, int count) {\n"
    "    double sum = 0;\n"
    "    for (int i = 0; i < count; i++) sum += values[i];\n"
    "    return sum;\n"
    "}\n"
    "static double root(double x) {\n"
    "    double y = 1 + x;\n"
    "    while (y * y - x > 1e-15 * x) y = (y + x / y) / 2;\n"
    "    return y;\n"
    "}\n"
    "void rates(flm_rates *x) {\n"
    "    const double omega = root(x->p[0] * x->p[0]);\n"
    "    x->du[0] = omega * step(&x->u[1], 1);\n"
    "    if (x->u[0] != 0) x->du[1] = -omega * x->u[0] * step(&x->shared[2], TERMS - 2);\n"
    "}\n"
    "void max(flm_hook *x) { x->accumulators[0] = fmax(x->accumulators[0], x->u[0]); }\n";

static double frequency(int i) { return 1 + (double)(i * 37 % COUNT) / COUNT; }

static flm_ensemble *oscillators(int64_t memory_limit) {
    double p[COUNT], shared[40] = {5, 5};
    for (int i = 0; i < COUNT; i++) p[i] = frequency(i);
    shared[39] = 1;
    flm_ensemble *ensemble =
        ensemble_of((flm_ensemble_options){COUNT, .text = text, .states = 2, .parameters = 1,
                                           .shared_parameters = 40, .accumulators = 1,
                                           .on_step = "max", .memory_limit = memory_limit},
                    (double[]){0, 1}, p);
    assert_ok(flm_ensemble_set_shared(ensemble, shared));
    return ensemble;
}

#define SWING FLM_CASH_KARP, .end = 1, TIGHT(1e-8), .save_interval = 0.25

static void check_sines(const double *u, int spacing, double t) {
    for (int i = 0; i < COUNT; i++) assert_near(u[i * spacing], sin(frequency(i) * t), 1e-7);
}

TEST(batches_give_the_same_bits_within_the_memory_limit) {
    static double saved[COUNT][ROWS][2];
    flm_ensemble *ensemble = oscillators(0);
    solve(ensemble, SWING);
    memcpy(saved, values_of(ensemble, FLM_ARRAY_SAVED_STATES), sizeof saved);
    check_sines(saved[0][2], 2 * ROWS, 0.5);
    flm_ensemble_destroy(ensemble);

    const int64_t limits[] = {120000, 50000, 14000};
    for (int i = 0; i < FLM_LENGTH(limits); i++) {
        const int64_t before = test_context()->peak_bytes = test_context()->bytes;
        ensemble = oscillators(limits[i]);
        solve(ensemble, SWING);
        assert_true(info_of(ensemble).batches > 1);
        assert_true(test_context()->peak_bytes - before <= limits[i]);
        assert_memory_equal(values_of(ensemble, FLM_ARRAY_SAVED_STATES), saved, sizeof saved);
        check_sines(values_of(ensemble, FLM_ARRAY_STATE), 2, 1);
        assert_near(values_of(ensemble, FLM_ARRAY_ACCUMULATORS)[0], sin(1), 1e-7);
        assert_int_equal(count_of(ensemble, FLM_ARRAY_VALID_ROWS, COUNT - 1), ROWS);
        flm_ensemble_destroy(ensemble);
    }
    ensemble = oscillators(100);
    assert_fails(flm_ensemble_solve(ensemble, &(flm_solve_options){SWING}), FLM_ERROR_MEMORY,
                 "raise memory_limit");
    flm_ensemble_destroy(ensemble);
}

/* Trajectory 0 fails at once, and is left out. */
TEST(statistics_agree_with_the_paths_however_they_are_made) {
    double mean = 0, variance = 0;
    for (int i = 1; i < COUNT; i++) mean += sin(frequency(i) * 0.75) / (COUNT - 1);
    for (int i = 1; i < COUNT; i++)
        variance += pow(sin(frequency(i) * 0.75) - mean, 2) / (COUNT - 2);
    for (int way = 0; way < 4; way++) {
        flm_ensemble *ensemble = oscillators(way & 1 ? 60000 : 0);
        double initial[COUNT][2] = {{NAN}};
        for (int i = 0; i < COUNT; i++) initial[i][1] = 1;
        assert_ok(flm_ensemble_set(ensemble, FLM_ARRAY_STATE, initial[0]));
        solve(ensemble, SWING, .statistics_only = way & 2);
        flm_statistics rows[ROWS][2];
        assert_ok(flm_ensemble_statistics(ensemble, FLM_ARRAY_SAVED_STATES, rows[0]));
        assert_int_equal(rows[3][0].count, COUNT - 1);
        assert_near(rows[3][0].mean, mean, 1e-7);
        assert_near(rows[3][0].variance, variance, 1e-8);
        assert_near(rows[3][0].minimum, sin(0.75 * (1 + 1.0 / COUNT)), 1e-7);
        assert_near(rows[3][0].maximum, sin(0.75 * (2 - 1.0 / COUNT)), 1e-7);
        if (way & 2)
            assert_fails(flm_ensemble_get(ensemble, FLM_ARRAY_SAVED_STATES, initial[0]),
                         FLM_ERROR_ARGUMENT, "statistics_only");
        flm_ensemble_destroy(ensemble);
    }
}

TEST(the_state_stays_on_the_device_and_a_component_is_a_vector) {
    flm_ensemble *ensemble = oscillators(0);
    flm_vector *position;
    assert_ok(flm_ensemble_component(ensemble, 0, &position));
    solve(ensemble, SWING);
    const flm_activity before = test_context()->activity;
    solve(ensemble, SWING);
    const flm_activity after = test_context()->activity;
    assert_true(after.launches == before.launches + 1 && after.uploads == before.uploads &&
                after.downloads == before.downloads && after.waits == before.waits &&
                after.allocations == before.allocations);
    double u[COUNT];
    assert_ok(flm_vector_get(position, u));
    check_sines(u, 1, 2);
    assert_ok(flm_vector_fill(position, 0));
    assert_near(values_of(ensemble, FLM_ARRAY_STATE)[2 * COUNT - 2], 0, 0);
    flm_vector_destroy(position);
    flm_ensemble_destroy(ensemble);
}

TEST(inputs_and_outputs_may_be_the_callers_device_memory) {
    enum { STRIDE = COUNT + 3 };
    static double host[2 * ROWS][STRIDE];
    flm_ensemble *ensemble = oscillators(0);
    flm_vector *u, *saved;
    assert_ok(flm_vector_create(test_context(), FLM_DOUBLE, 2 * STRIDE, &u));
    assert_ok(flm_vector_create(test_context(), FLM_DOUBLE, 2 * ROWS * STRIDE, &saved));
    for (int i = 0; i < STRIDE; i++) host[1][i] = 1;
    assert_ok(flm_vector_set(u, host[0]));
    assert_ok(flm_ensemble_attach(ensemble, FLM_ARRAY_STATE, flm_vector_data(u), 2, STRIDE));
    void *rows = flm_vector_data(saved);
    assert_ok(flm_ensemble_attach(ensemble, FLM_ARRAY_SAVED_STATES, rows, ROWS, STRIDE));
    assert_fails(flm_ensemble_solve(ensemble, &(flm_solve_options){SWING}), FLM_ERROR_ARGUMENT,
                 "FLM_ARRAY_SAVED_STATES has a width of 5, and needs 10");
    assert_ok(flm_ensemble_attach(ensemble, FLM_ARRAY_SAVED_STATES, rows, 2 * ROWS, STRIDE));
    solve(ensemble, SWING);
    flm_ensemble_destroy(ensemble);
    assert_ok(flm_vector_get(saved, host[0]));
    check_sines(host[2], 1, 0.25);
    assert_ok(flm_vector_get(u, host[0]));
    check_sines(host[0], 1, 1);
    assert_near(host[1][COUNT], 1, 0);
    flm_vector_destroy(u);
    flm_vector_destroy(saved);
}

TEST(tuning_leaves_the_state_and_gives_a_setting_that_works) {
    if (test_small()) skip();
    const char *decay = "void rates(flm_rates *x) { x->du[0] = -x->u[0]; }";
    flm_ensemble *ensemble =
        ensemble_of((flm_ensemble_options){COUNT, .text = decay, .states = 1}, (double[]){1}, NULL);
    flm_solve_options options = {FLM_EULER, .end = 1, .step = 0.5};
    flm_ensemble_tuning best;
    assert_ok(flm_ensemble_tune(ensemble, &options, &best));
    assert_true(best.seconds > 0 && isfinite(best.seconds));
    options.lanes = best.lanes;
    options.register_cap = best.register_cap;
    assert_ok(flm_ensemble_solve(ensemble, &options));
    assert_int_equal(info_of(ensemble).lanes, best.lanes);
    assert_near(values_of(ensemble, FLM_ARRAY_STATE)[COUNT - 1], 0.25, 0);
    flm_ensemble_destroy(ensemble);
}

TEST(an_ensemble_may_be_empty_as_on_a_spare_rank) {
    flm_ensemble *ensemble = ensemble_of(
        (flm_ensemble_options){0, .text = text, .states = 2, .parameters = 1,
                               .shared_parameters = 40, .accumulators = 1, .on_step = "max"},
        (double[]){0, 1}, NULL);
    solve(ensemble, SWING);
    assert_ok(flm_ensemble_check(ensemble));
    flm_statistics none[2], total = {3, 1, 2, 0, 4};
    assert_ok(flm_ensemble_statistics(ensemble, FLM_ARRAY_STATE, none));
    assert_true(none[0].count == 0 && isnan(none[0].mean));
    flm_statistics_merge(&total, &none[0]);
    assert_true(total.count == 3 && total.variance == 2);
    assert_non_null(values_of(ensemble, FLM_ARRAY_SAVED_STATES));
    flm_ensemble_destroy(ensemble);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_give_the_same_bits_within_the_memory_limit),
        cmocka_unit_test(statistics_agree_with_the_paths_however_they_are_made),
        cmocka_unit_test(the_state_stays_on_the_device_and_a_component_is_a_vector),
        cmocka_unit_test(inputs_and_outputs_may_be_the_callers_device_memory),
        cmocka_unit_test(tuning_leaves_the_state_and_gives_a_setting_that_works),
        cmocka_unit_test(an_ensemble_may_be_empty_as_on_a_spare_rank)};
    return test_run(tests);
}
