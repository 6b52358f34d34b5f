/* Standard problems against reference solutions that were made with SciPy and mpmath. */
#include "tests/ensemble/solving.h"

enum { MAX_TIMES = 8, MAX_STATES = 28, MAX_PARAMETERS = 9 };

typedef struct {
    const char *name;
    flm_ensemble_options system;
    const char *group, *parameters[MAX_PARAMETERS];
    double relative_tolerance, absolute_tolerance;
    double error; /* at most, as a share of the state's size plus `floor` */
    double floor;
} problem;

static const char *reference(void) {
    static const char *json;
    if (!json) json = test_read(test_data("reference/ode.json"));
    return json;
}

#define HAS(...) test_json(reference(), test_format(__VA_ARGS__))
#define NUMBER(...) test_json_number(reference(), test_format(__VA_ARGS__))

static flm_ensemble *load_case(const problem *p, const char *place) {
    flm_ensemble_options system = p->system;
    double initial[MAX_STATES], values[MAX_PARAMETERS];
    for (int i = 0; i < system.states; i++) initial[i] = NUMBER("problems|%s|u0|%d", p->name, i);
    for (int k = 0; k < MAX_PARAMETERS && p->parameters[k]; k++)
        values[system.parameters++] =
            NUMBER("%s|%s|%s", place, p->group ? p->group : "parameters", p->parameters[k]);
    system.trajectories = 1;
    return ensemble_of(system, initial, values);
}

static void check_problem(const problem *p, flm_method method) {
    double worst = 0, times[MAX_TIMES];
    int cases = 0;
    for (const char *place;
         HAS("%s|t", place = test_format("problems|%s|cases|%d", p->name, cases)); cases++) {
        int rows = 0;
        for (; HAS("%s|t|%d", place, rows); rows++) times[rows] = NUMBER("%s|t|%d", place, rows);
        flm_ensemble *ensemble = load_case(p, place);
        /* Its interpolant is two orders below its steps. */
        const int stops = method == FLM_KVAERNO5 ? rows : 0;
        solve(ensemble, method, .stop_times = stops ? times : NULL, .stop_time_count = stops,
              .end = times[rows - 1], .save_times = times, .save_time_count = rows,
              .relative_tolerance = p->relative_tolerance,
              .absolute_tolerance = p->absolute_tolerance);
        assert_ok(flm_ensemble_check(ensemble));
        const double *u = values_of(ensemble, FLM_ARRAY_SAVED_STATES);
        for (int k = 0, n = p->system.states; k < rows * n; k++) {
            const double expected = NUMBER("%s|u|%d|%d", place, k / n, k % n);
            assert_near(u[k], expected, p->error * (fabs(expected) + p->floor));
            worst = fmax(worst, fabs(u[k] - expected) / (fabs(expected) + p->floor));
        }
        flm_ensemble_destroy(ensemble);
    }
    assert_true(cases > 0);
    print_message("%s, method %d: %d cases, error %.1e\n", p->name, method, cases, worst);
}

TEST(lorenz) {
    const char *text = "void rates(flm_rates *x) {\n"
                       "    const double *u = x->u, *p = x->p;\n"
                       "    x->du[0] = p[0] * (u[1] - u[0]);\n"
                       "    x->du[1] = p[1] * u[0] - u[1] - u[0] * u[2];\n"
                       "    x->du[2] = u[0] * u[1] - p[2] * u[2];\n"
                       "}\n";
    const problem p = {
        "lorenz", {.text = text, .states = 3}, NULL, {"sigma", "rho", "beta"}, 1e-14, 1e-16, 1e-12,
        1};
    check_problem(&p, FLM_TSIT5);
    check_problem(&p, FLM_VERN9);
}

TEST(robertson_as_an_ode_and_as_a_dae) {
    problem p = {"robertson", {.text = robertson_text, .jacobian = "jacobian", .states = 3},
                 NULL,        {"k1", "k2", "k3"},
                 1e-12,       1e-19,
                 1e-10,       0};
    check_problem(&p, FLM_RODAS5P);
    check_problem(&p, FLM_KVAERNO5);
    p.system = (flm_ensemble_options){.text = robertson_text,
                                      .rates = "conserved",
                                      .states = 3,
                                      .mass = (double[]){1, 0, 0, 0, 1, 0, 0, 0, 0}};
    p.relative_tolerance = 1e-10, p.absolute_tolerance = 1e-14, p.error = 1e-8;
    check_problem(&p, FLM_RODAS5P);
    check_problem(&p, FLM_RODAS4);
    p.relative_tolerance = 1e-8, p.error = 1e-5;
    check_problem(&p, FLM_ROSENBROCK23);
    check_problem(&p, FLM_KVAERNO3);
}

TEST(van_der_pol) {
    const char *text = "void rates(flm_rates *x) {\n"
                       "    x->du[0] = x->u[1];\n"
                       "    x->du[1] = x->p[0] * (1 - pow(x->u[0], 2)) * x->u[1] - x->u[0];\n"
                       "}\n";
    const problem p = {
        "van_der_pol", {.text = text, .states = 2}, NULL, {"mu"}, 1e-12, 1e-15, 1e-9, 0};
    check_problem(&p, FLM_RODAS5P);
    check_problem(&p, FLM_KVAERNO5);
}

TEST(hires) {
    const char *text =
        "void rates(flm_rates *x) {\n"
        "    const double *y = x->u, bound = 280 * y[5] * y[7];\n"
        "    x->du[0] = -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;\n"
        "    x->du[1] = 1.71 * y[0] - 8.75 * y[1];\n"
        "    x->du[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];\n"
        "    x->du[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];\n"
        "    x->du[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];\n"
        "    x->du[5] = -bound + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6];\n"
        "    x->du[6] = bound - 1.81 * y[6];\n"
        "    x->du[7] = -x->du[6];\n"
        "}\n";
    const problem p = {"hires", {.text = text, .states = 8}, NULL, {NULL}, 1e-13, 1e-18, 1e-10, 0};
    check_problem(&p, FLM_RODAS5P);
}

TEST(pleiades) {
    const char *text =
        "static void attract(const double *x, const double *y, double *ax, double *ay) {\n"
        "    for (int i = 0; i < 7; i++)\n"
        "        for (int j = 0; j < 7; j++) {\n"
        "            if (j == i) continue;\n"
        "            const double dx = x[j] - x[i], dy = y[j] - y[i];\n"
        "            const double pull = (j + 1) / pow(sqrt(dx * dx + dy * dy), 3);\n"
        "            ax[i] += pull * dx, ay[i] += pull * dy;\n"
        "        }\n"
        "}\n"
        "void rates(flm_rates *x) {\n"
        "    for (int i = 0; i < 14; i++) x->du[i] = x->u[14 + i];\n"
        "    attract(x->u, &x->u[7], &x->du[14], &x->du[21]);\n"
        "}\n";
    const problem p = {"pleiades", {.text = text, .states = 28}, NULL, {NULL}, 1e-14, 1e-15, 1e-10,
                       1};
    check_problem(&p, FLM_VERN7);
}

TEST(keller_miksis) {
    const char *text =
        "void rates(flm_rates *x) {\n"
        "    const double *c = x->p, r = x->u[0], v = x->u[1], phase = 2 * M_PI * x->t;\n"
        "    x->du[0] = v;\n"
        "    x->du[1] = ((c[0] + c[1] * v) * pow(r, -c[8]) - c[2] * (1 + c[7] * v) - c[3] / r\n"
        "                - c[4] * v / r - 1.5 * (1 - c[7] * v / 3) * v * v\n"
        "                - c[5] * sin(phase) * (1 + c[7] * v) - c[6] * r * cos(phase))\n"
        "               / (r - c[7] * r * v + c[4] * c[7]);\n"
        "}\n"
        "void turning(flm_events *x) { x->value[0] = x->u[1]; }\n"
        "void extremes(flm_hook *x) {\n"
        "    x->accumulators[0] = fmax(x->accumulators[0], x->u[0]);\n"
        "    x->accumulators[1] = fmax(x->accumulators[1], 1 / x->u[0]);\n"
        "}\n";
    const problem p = {
        "keller_miksis",
        {.text = text, .states = 2, .accumulators = 2, .events = "turning", .on_step = "extremes"},
        "coefficients",
        {"C0", "C1", "C2", "C3", "C4", "C5", "C7", "C9", "C10"},
        1e-14,
        1e-15,
        1e-11,
        1};
    check_problem(&p, FLM_CASH_KARP);
    for (int i = 0; i < 3; i++) {
        const char *place = test_format("problems|keller_miksis|cases|%d", i);
        flm_ensemble *ensemble = load_case(&p, place);
        solve(ensemble, FLM_CASH_KARP, .end = 2, TIGHT(1e-12), .save_interval = 2);
        const double *extremes = values_of(ensemble, FLM_ARRAY_ACCUMULATORS);
        assert_near(extremes[0], NUMBER("%s|y1_max_on_0_2", place), 1e-8);
        assert_near(1 / extremes[1], NUMBER("%s|y1_min_on_0_2", place), 1e-9);
        flm_ensemble_destroy(ensemble);
    }
}

TEST(duffing) {
    const char *text =
        "void rates(flm_rates *x) {\n"
        "    const double *u = x->u;\n"
        "    x->du[0] = u[1];\n"
        "    x->du[1] = u[0] - pow(u[0], 3) - x->p[0] * u[1] + x->p[1] * cos(x->t);\n"
        "}\n";
    const problem p = {
        "duffing", {.text = text, .states = 2}, NULL, {"k", "B"}, 1e-14, 1e-15, 1e-10, 1};
    check_problem(&p, FLM_VERN7);
}

TEST(bouncing_ball) {
    const problem p = {"bouncing_ball",
                       {.text = ball_text,
                        .states = 2,
                        .shared_parameters = 1,
                        .accumulators = 3,
                        .events = "height",
                        .on_event = "bounce"},
                       NULL,
                       {"e"},
                       0,
                       0,
                       1e-12,
                       1};
    check_problem(&p, FLM_TSIT5);
    for (int k = 0; k < 30; k++) {
        const char *place = test_format("problems|bouncing_ball|cases|%d", k / 10);
        const double time = NUMBER("%s|event_times|%d", place, k % 10);
        flm_ensemble *ensemble = load_case(&p, place);
        solve(ensemble, .end = time + 1e-3, .save_interval = 1);
        const double *last = values_of(ensemble, FLM_ARRAY_ACCUMULATORS);
        assert_int_equal(count_of(ensemble, FLM_ARRAY_EVENTS, 0), k % 10 + 1);
        assert_near(last[0], time, 1e-12 * time);
        assert_near(last[1], NUMBER("%s|velocity_after_event|%d", place, k % 10), 1e-11);
        flm_ensemble_destroy(ensemble);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lorenz),      cmocka_unit_test(robertson_as_an_ode_and_as_a_dae),
        cmocka_unit_test(van_der_pol), cmocka_unit_test(hires),
        cmocka_unit_test(pleiades),    cmocka_unit_test(keller_miksis),
        cmocka_unit_test(duffing),     cmocka_unit_test(bouncing_ball)};
    return test_run(tests);
}
