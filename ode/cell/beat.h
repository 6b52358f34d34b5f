/* An accurate run of one cell with the model's own stimulus, and the measures of its first beat.
 * Time is in ms and the voltage in mV. */
#ifndef FLM_ODE_CELL_BEAT_H
#define FLM_ODE_CELL_BEAT_H

#include <fulmen/context.h>
#include <fulmen/model.h>

typedef struct {
    double duration, interval;
    const int *states; /* those to keep */
    int state_count;
} flm_trace_options;

/* A row at each multiple of the interval, and at the end. */
typedef struct {
    int rows;
    double *times, *values; /* [row] and [row][kept state] */
} flm_trace;

/* Free the trace also after a failure. */
flm_status flm_cell_trace(flm_context *context, const flm_model *model, flm_trace_options options,
                          flm_trace *trace);
void flm_trace_free(flm_trace *trace);

/* What a run does not reach is NaN. */
typedef struct {
    double duration; /* of the run */
    bool stimulated;
    double rest;         /* at the stimulus's onset; without one, the lowest voltage */
    double peak;         /* of the first action potential */
    double upstroke;     /* when the voltage rises halfway from the rest to that peak */
    double apd90, apd50; /* from then until it has fallen by that share of the way back */
    double fastest_rise; /* mV/ms */
} flm_beat;

/* Looks at the first 10 s at most. A duration of 0 is the model's own; if it has none, 1000 ms,
 * doubled up to three times until a beat is complete. */
flm_status flm_cell_beat(flm_context *context, const flm_model *model, double duration,
                         flm_beat *beat);

/* Replaces the model's own stimulus by its suggested one, added to dV/dt once a period. */
flm_status flm_cell_set_pacing(flm_model *model, double start, double period);

#endif
