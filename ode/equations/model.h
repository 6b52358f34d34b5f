/* A model as the library sees it. Everything here is in the model's own units. */
#ifndef FLM_ODE_EQUATIONS_MODEL_H
#define FLM_ODE_EQUATIONS_MODEL_H

#include "ode/equations/graph.h"

#include <fulmen/model.h>

/* The indices of FLM_OP_INPUT. A model's graph has the first three. */
typedef enum {
    FLM_INPUT_TIME,
    FLM_INPUT_STIMULUS,
    FLM_INPUT_PACE,
    FLM_INPUT_STEP,
    FLM_INPUTS
} flm_input;

struct flm_model {
    int references;
    flm_model_info info;
    flm_model_variable *states, *parameters;
    double duration; /* ms, of a single-cell run; 0 if the file does not say */

    flm_graph graph;
    flm_expression *rates, *initial; /* one a state */
    flm_expression stimulus, pace;   /* what the model itself puts into those two inputs */
};

/* Takes a reference, which flm_model_destroy gives back. */
flm_model *flm_model_retain(flm_model *model);

/* An independent model, whose parameters can be set without touching the original's. */
flm_status flm_model_copy(const flm_model *model, flm_model **copy);

/* The rates as the file writes them, with its own stimulus. `state` is NULL for the initial one. */
flm_status flm_model_evaluate(const flm_model *model, double time, const double *state,
                              double *rates);

/* The times in (start, end) at which a condition on the time alone changes, as at the edges of the
 * model's own pulses: ascending, for free(). A solver that stops there cannot step over one. */
flm_status flm_model_switch_times(const flm_model *model, double start, double end, double **times,
                                  int64_t *count);

#endif
