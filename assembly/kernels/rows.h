/* The kernels that do not depend on a form, and give each thread whole rows. */
#ifndef FLM_ASSEMBLY_KERNELS_ROWS_H
#define FLM_ASSEMBLY_KERNELS_ROWS_H

#include "src/device/kernels/types.h"

/* target[i] = constant + a x[i] + b y[i] at the first `owned` indices, and 0 at the others.
 * x and y may be NULL. */
typedef struct {
    int64_t count, owned;
    const int32_t *indices;
    const real *x, *y;
    flm_scalar constant, a, b;
    real *target;
} flm_overwrite_arguments;

/* A field among all of a subdomain's. */
typedef struct {
    int32_t sites, components, first_site, first_row;
    const int32_t *dofs;
} flm_stored_field;

/* The rows of one field, and the columns of another, in a subdomain's per-element storage. */
typedef struct {
    int64_t dof_count;
    const int32_t *starts, *entries; /* for a site's first dof, each of its place * sites + site */
    flm_stored_field test, trial;
    int32_t sites, rows; /* of a cell */
    const real *stored, *x;
    real *target;
    const int32_t *row_offsets;
    const void *positions;
    int32_t position_bytes;
} flm_storage_arguments;

#endif
