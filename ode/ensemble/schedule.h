/* The times at which a solve saves and stops. */
#ifndef FLM_ODE_ENSEMBLE_SCHEDULE_H
#define FLM_ODE_ENSEMBLE_SCHEDULE_H

#include "ode/ensemble/ensemble.h"

enum { FLM_MAX_TIMES = 1 << 24 };

typedef struct {
    double *save_times, *stop_times;
    double *stop_indices; /* as in flm_solve_arguments */
    int save_count, stop_count;
    int order; /* 1 if trajectories must run forwards, -1 if backwards, and otherwise 0 */
} flm_schedule;

/* Checks the caller's times, and adds a model's own to the stops. Free it after a failure too. */
flm_status flm_schedule_make(flm_ensemble *ensemble, const flm_solve_options *options,
                             flm_schedule *schedule);
void flm_schedule_free(flm_schedule *schedule);

#endif
