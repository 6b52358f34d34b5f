/* The order of every deterministic method and interpolant, on a problem that depends on time: a
 * wrong stage time would hide otherwise. */
#include "tests/ensemble/solving.h"

/* Its solution is u = (exp(sin t), 1 / (2 + sin t)). */
static const char text[] = "void rates(flm_rates *x) {\n"
                           "    const double a = x->u[0], b = x->u[1], c = cos(x->t);\n"
                           "    x->du[0] = c * a * b * (2 + sin(x->t));\n"
                           "    x->du[1] = -c * b * b + a - exp(sin(x->t));\n"
                           "}\n"
                           "void jacobian(flm_jacobian *x) {\n"
                           "    const double c = cos(x->t), s = 2 + sin(x->t);\n"
                           "    x->dfdu[0][0] = c * x->u[1] * s, x->dfdu[0][1] = c * x->u[0] * s;\n"
                           "    x->dfdu[1][0] = 1, x->dfdu[1][1] = -2 * c * x->u[1];\n"
                           "}\n"
                           "void count(flm_hook *x) { x->accumulators[0] += 1; }\n";

static double error_at(double t, const double *u) {
    return hypot(u[0] - exp(sin(t)), u[1] - 1 / (2 + sin(t)));
}

typedef struct {
    flm_method method;
    int order, dense_order;
    double step; /* small enough for the order to show, and far from rounding */
    bool sampled;
} expectation;

/* The error at the end of `steps` steps, and that inside the last of them. */
static void run(flm_ensemble *ensemble, flm_method method, double step, int steps, double *errors) {
    const double start = 0.3, end = start + steps * step;
    const double times[] = {end - 0.63 * step, end};
    const double newton = method == FLM_KVAERNO3 || method == FLM_KVAERNO5 ? 1e-15 : 0;
    assert_ok(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE,
                                (double[]){exp(sin(start)), 1 / (2 + sin(start))}));
    assert_ok(flm_ensemble_fill(ensemble, FLM_ARRAY_ACCUMULATORS, (double[]){0}));
    solve(ensemble, method, start, end, .step = step, .save_times = times, .save_time_count = 2,
          TIGHT(newton));
    assert_ok(flm_ensemble_check(ensemble));
    assert_near(values_of(ensemble, FLM_ARRAY_ACCUMULATORS)[0], steps, 0);
    const double *saved = values_of(ensemble, FLM_ARRAY_SAVED_STATES);
    errors[0] = error_at(end, saved + 2);
    errors[1] = error_at(times[0], saved);
}

static void check_orders(expectation expected) {
    flm_ensemble *ensemble = ensemble_of((flm_ensemble_options){.trajectories = 1,
                                                                .text = text,
                                                                .jacobian = "jacobian",
                                                                .on_step = "count",
                                                                .states = 2,
                                                                .accumulators = 1},
                                         NULL, NULL);
    double coarse[2], fine[2];
    const int steps = (int)round(1.2 / expected.step);
    run(ensemble, expected.method, expected.step, steps, coarse);
    run(ensemble, expected.method, expected.step / 2, 2 * steps, fine);
    const double order = log2(coarse[0] / fine[0]);
    run(ensemble, expected.method, expected.step, 1, coarse);
    run(ensemble, expected.method, expected.step / 2, 1, fine);
    const double dense_order = log2(coarse[1] / fine[1]) - 1;
    print_message("method %d: order %.2f, interpolant %.2f\n", expected.method, order, dense_order);
    assert_true(order > expected.order - 0.25 && order < expected.order + 1);
    assert_true(dense_order > expected.dense_order - 0.25 &&
                dense_order < expected.dense_order + 1);
    flm_ensemble_destroy(ensemble);
}

TEST(methods_and_interpolants_have_their_orders_and_run_a_hook_every_step) {
    const expectation methods[] = {
        {FLM_EULER, 1, 1, 0.01, false},        {FLM_RK4, 4, 3, 0.02, false},
        {FLM_CASH_KARP, 5, 4, 0.025, false},   {FLM_TSIT5, 5, 4, 0.025, false},
        {FLM_VERN7, 7, 6, 0.1, true},          {FLM_VERN9, 9, 9, 0.3, false},
        {FLM_ROSENBROCK23, 2, 2, 0.01, false}, {FLM_RODAS4, 4, 3, 0.02, false},
        {FLM_RODAS5P, 5, 4, 0.05, false},      {FLM_KVAERNO3, 3, 3, 0.01, false},
        {FLM_KVAERNO5, 5, 3, 0.025, false}};
    for (int i = 0; i < FLM_LENGTH(methods); i++)
        if (methods[i].sampled || !test_small()) check_orders(methods[i]);
}

static double gate_error(flm_ensemble *ensemble, flm_method method, double step, int trajectory) {
    assert_ok(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){1, 0}));
    assert_ok(flm_ensemble_fill(ensemble, FLM_ARRAY_ACCUMULATORS, (double[]){0}));
    const double time = 1 - step / 2;
    solve(ensemble, method, .end = 1, .step = step, .save_times = &time, .save_time_count = 1);
    assert_near(values_of(ensemble, FLM_ARRAY_ACCUMULATORS)[trajectory], round(1 / step), 0);
    const double *u = values_of(ensemble, FLM_ARRAY_SAVED_STATES) + 2 * trajectory;
    return hypot(u[0] - 1 / (1 + time), u[1] - log(1 + time));
}

TEST(rush_larsen_has_its_orders_and_is_stable_for_a_fast_gate) {
    flm_model *model;
    assert_ok(flm_model_load(gate_model(), NULL, &model));
    flm_ensemble *ensemble =
        ensemble_of((flm_ensemble_options){.trajectories = 2,
                                           .model = model,
                                           .parameters = 1,
                                           .parameter_names = (const char *[]){"c.rate"},
                                           .text = "void f(flm_hook *x) { x->accumulators[0]++; }",
                                           .on_step = "f",
                                           .accumulators = 1},
                    NULL, NULL);
    flm_model_destroy(model);
    assert_near(values_of(ensemble, FLM_ARRAY_PARAMETERS)[1], 3, 0);
    assert_near(values_of(ensemble, FLM_ARRAY_STATE)[2], 1, 0);
    assert_ok(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, (double[]){3, 1e6}));
    for (int order = test_small() ? 2 : 1; order <= 2; order++) {
        const flm_method method = order == 1 ? FLM_RUSH_LARSEN : FLM_RUSH_LARSEN2;
        const double coarse = gate_error(ensemble, method, 0.01, 0);
        assert_near(log2(coarse / gate_error(ensemble, method, 0.005, 0)), order, 0.1);
        assert_true(gate_error(ensemble, method, 0.01, 1) < 0.02);
    }
    flm_ensemble_destroy(ensemble);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(methods_and_interpolants_have_their_orders_and_run_a_hook_every_step),
        cmocka_unit_test(rush_larsen_has_its_orders_and_is_stable_for_a_fast_gate)};
    return test_run(tests);
}
