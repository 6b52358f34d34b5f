/* A rough beat of one cell on the host, which shows what in a model is stiff and what is slow. */
#ifndef FLM_ODE_CELL_SURVEY_H
#define FLM_ODE_CELL_SURVEY_H

#include <fulmen/model.h>

typedef struct {
    double decay, growth; /* the most that its rate falls, and rises, as it grows by 1; in 1/ms */
    double speed;         /* the most that it moves in a ms */
    double least, most;
    bool linear; /* its decay depends on no state but the voltage, as in most Markov chains */
} flm_state_survey;

/* Fills one entry a state. It takes some milliseconds, and gives the same on every run. */
flm_status flm_cell_survey(const flm_model *model, flm_state_survey *states);

#endif
