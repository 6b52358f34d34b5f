/* Geometric Brownian motion, du = mu u dt + sigma u dW: the statistics of many paths over time,
 * without storing the paths. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { PATHS = 10000, ROWS = 5 };

static const char motion[] = "void rates(flm_rates *x) { x->du[0] = x->shared[0] * x->u[0]; }\n"
                             "void noise(flm_noise *x) { x->g[0] = x->shared[1] * x->u[0]; }\n";

int main(void) {
    const double mu = 0.5, sigma = 0.2;
    flm_statistics rows[ROWS];

    flm_context *context;
    flm_ensemble *ensemble;
    const flm_ensemble_options system = {.trajectories = PATHS,
                                         .precision = FLM_SINGLE,
                                         .text = motion,
                                         .noise = "noise",
                                         .states = 1,
                                         .shared_parameters = 2};
    const flm_solve_options solve = {.method = FLM_SIEA,
                                     .end = 1,
                                     .step = 0.05,
                                     .seed = 2024,
                                     .save_interval = 0.25,
                                     .statistics_only = true};
    check(flm_context_create(NULL, &context));
    check(flm_ensemble_create(context, &system, &ensemble));
    check(flm_ensemble_fill(ensemble, FLM_ARRAY_STATE, (double[]){1}));
    check(flm_ensemble_set_shared(ensemble, (double[]){mu, sigma}));
    check(flm_ensemble_solve(ensemble, &solve));
    check(flm_ensemble_check(ensemble));
    check(flm_ensemble_statistics(ensemble, FLM_ARRAY_SAVED_STATES, rows));
    flm_ensemble_destroy(ensemble);
    flm_context_destroy(context);

    for (int row = 0; row < ROWS; row++)
        printf("t = %.2f: mean %.4f, deviation %.4f, from %.4f to %.4f\n", 0.25 * row,
               rows[row].mean, sqrt(rows[row].variance), rows[row].minimum, rows[row].maximum);
    const double standard_error = exp(mu) * sqrt(expm1(sigma * sigma) / PATHS);
    return expect("mean at t = 1", rows[ROWS - 1].mean, exp(mu), 4 * standard_error);
}
