#ifndef FLM_ODE_CELL_KERNELS_CELLS_H
#define FLM_ODE_CELL_KERNELS_CELLS_H

#include "src/device/kernels/types.h"

/* Made by flm_cells_prepare, for one length of step. */
typedef struct {
    real *state;         /* [row][stride] */
    const real *factors; /* [scaled parameter][stride] */
    real *table;
    int64_t stride;
    int32_t substeps;
    flm_scalar substep; /* ms */
} flm_cells_arguments;

#endif
