/* The kernels of kernels/rows.c, which a context compiles once for each precision. */
#ifndef FLM_ASSEMBLY_ROWS_H
#define FLM_ASSEMBLY_ROWS_H

#include "assembly/kernels/rows.h"
#include "src/device/kernel.h"

typedef enum {
    FLM_ROWS_OVERWRITE,
    FLM_ROWS_SUM_VECTORS,
    FLM_ROWS_SUM_MATRICES,
    FLM_ROWS_SUM_PRODUCTS,
    FLM_ROWS_KERNEL_COUNT
} flm_rows_kernel;

flm_status flm_rows_launch(flm_context *context, flm_precision precision, flm_rows_kernel kernel,
                           int64_t items, const void *arguments);

#endif
