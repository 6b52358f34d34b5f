/* A population of ventricular cells with varied conductances, under a drug that blocks IKr.
 * A hook measures each action potential as it happens, so no trace is stored. */
#include "check.h"

#include <fulmen/fulmen.h>

enum { CELLS = 4, DOSES = 4, KR = 0, KS, CONDUCTANCES };

/* The time above -72.9 mV, which is 90% of the way back from the standard cell's peak. */
static const char measure[] =
    "void measure(flm_hook *x) {\n"
    "    if (x->u[(int)x->shared[0]] > -72.9) x->accumulators[0] += x->step;\n"
    "}\n";

int main(void) {
    flm_context *context;
    flm_model *model;
    flm_ensemble *ensemble;
    flm_model_info info;
    check(flm_context_create(NULL, &context));
    check(flm_model_load("tentusscher2006-epi", NULL, &model));
    flm_model_describe(model, &info);
    const flm_ensemble_options population = {.trajectories = DOSES * CELLS,
                                             .model = model,
                                             .parameters = CONDUCTANCES,
                                             .parameter_names = (const char *[]){"ikr.g", "iks.g"},
                                             .text = measure,
                                             .on_step = "measure",
                                             .shared_parameters = 1,
                                             .accumulators = 1};
    check(flm_ensemble_create(context, &population, &ensemble));
    check(flm_ensemble_set_shared(ensemble, (double[]){info.voltage}));

    /* The parameters start as the model's. Cells with less IKs have less in reserve. */
    const double doses[DOSES] = {0, 0.3, 1, 10}; /* over the dose that blocks half */
    double g[DOSES][CELLS][CONDUCTANCES], durations[DOSES][CELLS];
    check(flm_ensemble_get(ensemble, FLM_ARRAY_PARAMETERS, g[0][0]));
    for (int dose = 0; dose < DOSES; dose++)
        for (int cell = 0; cell < CELLS; cell++) {
            g[dose][cell][KR] /= 1 + doses[dose];
            g[dose][cell][KS] *= 1 - 0.2 * cell;
        }
    check(flm_ensemble_set(ensemble, FLM_ARRAY_PARAMETERS, g[0][0]));

    /* The model's own stimulus comes at 100 ms. */
    const flm_solve_options beat = {.method = FLM_RUSH_LARSEN, .end = 600, .step = 0.02};
    check(flm_ensemble_solve(ensemble, &beat));
    check(flm_ensemble_check(ensemble));
    check(flm_ensemble_get(ensemble, FLM_ARRAY_ACCUMULATORS, durations[0]));
    flm_ensemble_destroy(ensemble);
    flm_model_destroy(model);
    flm_context_destroy(context);

    for (int dose = 0; dose < DOSES; dose++) {
        printf("dose %4.1f: durations (ms)", doses[dose]);
        for (int cell = 0; cell < CELLS; cell++) printf(" %6.1f", durations[dose][cell]);
        printf("\n");
    }
    /* The published model's APD90, from an accurate solve. */
    return expect("duration of the standard cell", durations[0][0], 299.6, 1.5);
}
