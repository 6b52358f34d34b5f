/* Robertson's stiff reactions, with the conservation of mass as an algebraic equation. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { COUNT = 101, ROWS = 4 };

static const char reactions[] = "void rates(flm_rates *x) {\n"
                                "    const double *y = x->u;\n"
                                "    x->du[0] = -x->p[0] * y[0] + 1e4 * y[1] * y[2];\n"
                                "    x->du[1] = -x->du[0] - 3e7 * y[1] * y[1];\n"
                                "    x->du[2] = y[0] + y[1] + y[2] - 1;\n"
                                "}\n";

int main(void) {
    static double k1[COUNT], y[COUNT][ROWS][3];
    for (int i = 0; i < COUNT; i++) k1[i] = 0.02 + 0.04 * i / (COUNT - 1);
    const double mass[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 0}};
    const double times[ROWS] = {0.4, 40, 4000, 1e5};

    flm_context *context;
    flm_ensemble *ensemble;
    const flm_ensemble_options system = {
        .trajectories = COUNT, .text = reactions, .states = 3, .parameters = 1, .mass = mass[0]};
    const flm_solve_options solve = {.method = FLM_RODAS5P,
                                     .end = 1e5,
                                     .absolute_tolerances = (double[]){1e-8, 1e-13, 1e-8},
                                     .save_times = times,
                                     .save_time_count = ROWS};
    check(flm_context_create(NULL, &context));
    check(flm_ensemble_create(context, &system, &ensemble));
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){1, 0, 0}));
    check(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, k1));
    check(flm_ensemble_solve(ensemble, &solve));
    check(flm_ensemble_check(ensemble));
    check(flm_ensemble_get(ensemble, FLM_ARRAY_SAVED_STATES, y[0][0]));
    flm_ensemble_destroy(ensemble);
    flm_context_destroy(context);

    /* Radau IIA at a tolerance of 1e-13 gives this. */
    return expect("y1(4000) for k1 = 0.04", y[COUNT / 2][2][0], 0.1832022577767107, 1e-6);
}
