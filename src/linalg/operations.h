/* The kernels of vectors and matrices, which a context compiles once for each precision. */
#ifndef FLM_LINALG_OPERATIONS_H
#define FLM_LINALG_OPERATIONS_H

#include "src/device/kernel.h"
#include "src/linalg/kernels/vector.h"

typedef struct {
    flm_attachment attachment;
    flm_kernel fill, combine, gather, dot, product, diagonal;
    double *sums; /* FLM_MAX_ITEM_TEAMS, on the device */
} flm_operations;

flm_status flm_operations_get(flm_context *context, flm_precision precision,
                              const flm_operations **operations);

#endif
