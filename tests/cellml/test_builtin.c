/* What holds for the built-in models without any test data. Runs on the host alone. */
#include "tests/cellml/markup.h"

enum { MAX_STATES = 64 };

TEST(each_is_described_and_has_a_pulse_that_depolarises) {
    int count = 0;
    for (const char *name; (name = flm_model_builtin(count)); count++) {
        flm_model *model;
        assert_ok(flm_model_load(name, &(flm_model_options){.notice = test_notice}, &model));
        assert_string_equal(test_notices(), "");
        const flm_model_info *info = &model->info;
        assert_string_equal(info->name, name);
        assert_true(*info->description && model->duration > 0);
        assert_string_equal(model->states[info->voltage].name, "membrane.V");
        assert_true(info->time_unit == 1 && info->voltage_unit == 1);
        assert_true(info->activation_threshold > model->states[info->voltage].value + 40);

        double *edges, rates[MAX_STATES];
        int64_t edge_count;
        assert_ok(flm_model_switch_times(model, 0, 500, &edges, &edge_count));
        assert_in_range(edge_count, 1, 2);
        assert_ok(flm_model_evaluate(model, edges[edge_count - 1] - 0.5, NULL, rates));
        const double in_pulse = rates[info->voltage];
        assert_ok(flm_model_evaluate(model, 500, NULL, rates));
        assert_true(info->stimulus_amplitude >= 20);
        assert_near(in_pulse - rates[info->voltage], info->stimulus_amplitude, 1e-12);
        free(edges);
        flm_model_destroy(model);
    }
    assert_int_equal(count, 9);
}

static void runge_kutta_step(const flm_model *model, double step, double *state) {
    static const double nodes[] = {0.5, 0.5, 1, 0}, weights[] = {1, 2, 2, 1};
    const int count = model->info.states;
    double start[MAX_STATES], stage[MAX_STATES], rates[MAX_STATES];
    memcpy(start, state, count * sizeof *state);
    memcpy(stage, state, count * sizeof *state);
    for (int k = 0; k < 4; k++) {
        assert_ok(flm_model_evaluate(model, 0, stage, rates));
        for (int i = 0; i < count; i++) {
            state[i] += step * weights[k] / 6 * rates[i];
            stage[i] = start[i] + step * nodes[k] * rates[i];
        }
    }
}

/* The values come from a separate program with these equations, by RK4 at 0.001 ms. */
TEST(pathmanathan2019_follows_its_reference_from_minus_50_mV) {
    flm_model *model;
    assert_ok(flm_model_load("pathmanathan2019", NULL, &model));
    assert_near(test_initial_rate(model, "V"), 2.9536e-4, 1e-8);
    double u[MAX_STATES], *voltage = &u[model->info.voltage];
    for (int i = 0; i < model->info.states; i++) u[i] = model->states[i].value;
    *voltage = -50;

    const int per_ms = 200;
    double peak = -50, before = -50;
    int steps = 0;
    while (*voltage > -70 && steps < 400 * per_ms) {
        before = *voltage;
        const int parts = steps < 5 * per_ms ? 5 : 1; /* for the upstroke */
        for (int i = 0; i < parts; i++) runge_kutta_step(model, 1.0 / per_ms / parts, u);
        peak = fmax(peak, *voltage);
        steps++;
        if (steps == 10 * per_ms) assert_near(*voltage, 11.618224985, 1e-6);
        if (steps == 100 * per_ms) assert_near(*voltage, 33.760014975, 1e-6);
        if (steps == 200 * per_ms) assert_near(*voltage, 15.964837989, 1e-6);
    }
    assert_near(peak, 34.4297, 1e-4);
    assert_near((steps - (-70 - *voltage) / (before - *voltage)) / per_ms, 331.412216, 1e-5);
    flm_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_described_and_has_a_pulse_that_depolarises),
        cmocka_unit_test(pathmanathan2019_follows_its_reference_from_minus_50_mV),
    };
    return test_run(tests);
}
