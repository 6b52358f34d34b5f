/* Poincare sections of the forced Duffing oscillator: its state once every period of the force.
 * The state stays on the device from one solve to the next. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { COUNT = 101, PERIODS = 4 };

static const char duffing[] =
    "void rates(flm_rates *x) {\n"
    "    const double position = x->u[0], velocity = x->u[1], force = x->shared[0] * cos(x->t);\n"
    "    x->du[0] = velocity;\n"
    "    x->du[1] = position - pow(position, 3) - x->p[0] * velocity + force;\n"
    "}\n";

int main(void) {
    double damping[COUNT], section[COUNT][2];
    for (int i = 0; i < COUNT; i++) damping[i] = 0.2 + 0.1 * i / (COUNT - 1);

    flm_context *context;
    flm_ensemble *ensemble;
    const flm_ensemble_options system = {.trajectories = COUNT,
                                         .text = duffing,
                                         .states = 2,
                                         .parameters = 1,
                                         .shared_parameters = 1};
    const flm_solve_options period = {.method = FLM_VERN7,
                                      .end = 2 * M_PI,
                                      .relative_tolerance = 1e-11,
                                      .absolute_tolerance = 1e-11};
    check(flm_context_create(NULL, &context));
    check(flm_ensemble_create(context, &system, &ensemble));
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){-0.5, -0.1}));
    check(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, damping));
    check(flm_ensemble_set_shared(ensemble, (double[]){0.3}));
    for (int k = 1; k <= PERIODS; k++) {
        check(flm_ensemble_solve(ensemble, &period));
        check(flm_ensemble_check(ensemble));
        check(flm_ensemble_get(ensemble, FLM_ARRAY_STATE, section[0]));
        printf("period %d, damping %g: (%9.6f, %9.6f)\n", k, damping[0], section[0][0],
               section[0][1]);
    }
    flm_ensemble_destroy(ensemble);
    flm_context_destroy(context);

    /* DOP853 at a tolerance of 3e-14 gives this. */
    return expect("position", section[0][0], 0.32413300846071386, 1e-7);
}
