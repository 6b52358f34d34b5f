/* A matrix's product by cuSPARSE. */
#ifndef FLM_LINALG_CUSPARSE_H
#define FLM_LINALG_CUSPARSE_H

#include "src/linalg/matrix.h"

/* y = A x, with the same bits in every run. Only the first call for a matrix allocates. */
flm_status flm_cusparse_apply(flm_matrix *matrix, const real *x, real *y);

void flm_cusparse_forget(flm_matrix *matrix);

#endif
