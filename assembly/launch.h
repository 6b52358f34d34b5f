/* Running the cell kernel of each of an operator's passes. */
#ifndef FLM_ASSEMBLY_LAUNCH_H
#define FLM_ASSEMBLY_LAUNCH_H

#include "assembly/plan.h"

/* One call of an operator. Each array is on the device, and NULL if it plays no part. */
typedef struct {
    flm_product product;
    double time, sign; /* the vector gets `sign` times the residual */
    const real *state, *operand;
    real *matrix, *vector; /* overwritten */
    double integral;       /* added to */
} flm_call;

/* The matrices and the vectors of a subdomain's cells, by place. */
typedef struct {
    real *matrices, *vectors;
} flm_storage;

/* Fills the call's arrays. With `storage`, one for each subdomain, it adds to that instead, and the
 * call's matrix only says whether matrices are wanted. */
flm_status flm_launch_passes(flm_operator *op, flm_call *call, const flm_storage *storage);

void flm_pass_kernels_free(flm_pass_kernel *kernels, flm_context *context);

#endif
