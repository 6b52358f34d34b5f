/* A sparse direct solver on the host, for what conjugate gradients cannot solve, or only slowly. */
#ifndef FLM_TESTS_REFERENCE_DIRECT_H
#define FLM_TESTS_REFERENCE_DIRECT_H

#include <fulmen/linalg.h>

/* Solves A x = b to rounding. A is symmetric, and either positive definite or a saddle point with
 * zeros on its diagonal. */
void test_solve_directly(const flm_matrix *matrix, const flm_vector *b, flm_vector *x);

#endif
