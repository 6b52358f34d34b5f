#ifndef FLM_CARDIAC_KERNELS_TISSUE_H
#define FLM_CARDIAC_KERNELS_TISSUE_H

#include "cardiac/kernels/step.h"

/* The steps from which a solver's guess is extrapolated. */
enum { FLM_HISTORY = 3 };

typedef struct {
    int64_t *clock;
    int64_t tick;
    flm_step_report *report;
    int32_t longest_span;
} flm_clock_arguments;

/* For a list of distinct rows. */
typedef struct {
    int64_t count;
    const int32_t *rows;
    const real *source;
    real *target;
    flm_scalar amplitude;
} flm_list_arguments;

typedef struct {
    flm_slices coupling;
    const real *voltage;
    flm_scalar step;
    flm_increment *right_side;
    flm_increment *increments[FLM_HISTORY]; /* the latest first, which becomes the guess */
    flm_scalar weights[FLM_HISTORY];
} flm_system_arguments;

typedef struct {
    int64_t rows;
    const real *voltage, *lead_fields; /* [electrode][rows] */
    int32_t electrodes;
    double *sums; /* [electrode][team] */
} flm_ecg_arguments;

#endif
