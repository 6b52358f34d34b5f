#ifndef FLM_DOFHANDLER_KERNELS_PRESCRIBE_H
#define FLM_DOFHANDLER_KERNELS_PRESCRIBE_H

#include "src/device/kernels/types.h"

/* The dofs that one condition holds. */
typedef struct {
    int64_t count;
    const int32_t *dofs;
    const uint8_t *components;
    const real *source; /* the value of each component; or of each dof; or [count][3] positions */
    real *target;
    flm_scalar t;
} flm_prescribe_arguments;

#endif
