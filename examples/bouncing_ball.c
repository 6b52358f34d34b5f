/* Balls that bounce until they are almost at rest: an event that changes the state, or ends it. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { COUNT = 81 };

static const char ball[] = "void rates(flm_rates *x) {\n"
                           "    x->du[0] = x->u[1];\n"
                           "    x->du[1] = -9.81;\n"
                           "}\n"
                           "void height(flm_events *x) { x->value[0] = x->u[0]; }\n"
                           "void bounce(flm_hook *x) {\n"
                           "    x->u[1] *= -x->p[0];\n"
                           "    x->terminate = x->u[1] < 1e-6;\n"
                           "}\n";

int main(void) {
    double restitution[COUNT], times[COUNT];
    int32_t bounces[COUNT];
    for (int i = 0; i < COUNT; i++) restitution[i] = 0.1 + 0.01 * i;

    flm_context *context;
    flm_ensemble *ensemble;
    const flm_ensemble_options system = {.trajectories = COUNT,
                                         .text = ball,
                                         .states = 2,
                                         .parameters = 1,
                                         .events = "height",
                                         .crossings = (flm_crossing[]){FLM_CROSS_DOWN},
                                         .on_event = "bounce"};
    check(flm_context_create(NULL, &context));
    check(flm_ensemble_create(context, &system, &ensemble));
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){10, 0}));
    check(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, restitution));
    check(flm_ensemble_solve(ensemble, &(flm_solve_options){.end = 60}));
    check(flm_ensemble_check(ensemble));
    check(flm_ensemble_get(ensemble, FLM_ARRAY_TIME, times));
    check(flm_ensemble_get_integers(ensemble, FLM_ARRAY_EVENTS, bounces));
    flm_ensemble_destroy(ensemble);
    flm_context_destroy(context);

    /* The flights form a geometric series. */
    const double e = restitution[COUNT - 1];
    printf("a restitution of %g gives %d bounces\n", e, bounces[COUNT - 1]);
    return expect("time to rest", times[COUNT - 1], sqrt(2 * 10 / 9.81) * (1 + e) / (1 - e), 1e-5);
}
