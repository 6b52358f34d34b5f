/* The Lorenz system for a thousand values of rho, each solved with its own steps. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { COUNT = 1001 };

static const char lorenz[] = "void rates(flm_rates *x) {\n"
                             "    const double *u = x->u, rho = x->p[0];\n"
                             "    x->du[0] = 10 * (u[1] - u[0]);\n"
                             "    x->du[1] = rho * u[0] - u[1] - u[0] * u[2];\n"
                             "    x->du[2] = u[0] * u[1] - 8.0 / 3 * u[2];\n"
                             "}\n";

int main(void) {
    static double rho[COUNT], u[COUNT][3];
    for (int i = 0; i < COUNT; i++) rho[i] = 28.0 * i / (COUNT - 1);

    flm_context *context;
    flm_ensemble *ensemble;
    const flm_ensemble_options system = {
        .trajectories = COUNT, .text = lorenz, .states = 3, .parameters = 1};
    check(flm_context_create(NULL, &context));
    check(flm_ensemble_create(context, &system, &ensemble));
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){1, 0, 0}));
    check(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, rho));
    check(flm_ensemble_solve(ensemble, &(flm_solve_options){.end = 1, .relative_tolerance = 1e-9}));
    check(flm_ensemble_check(ensemble));
    check(flm_ensemble_get(ensemble, FLM_ARRAY_STATE, u[0]));
    flm_ensemble_destroy(ensemble);
    flm_context_destroy(context);

    /* A Taylor series in 30 digits gives this. */
    return expect("z(1) for rho = 28", u[COUNT - 1][2], 28.58162762439234, 1e-7);
}
