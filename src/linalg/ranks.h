/* How code that knows nothing of MPI or PETSc reaches other processes and a linear solver.
 *
 * A rank numbers the entries that it owns first, and its ghosts (copies of other ranks' entries)
 * after them. A matrix has a row for each, and its owned rows are complete. Every function of the
 * tables is collective. */
#ifndef FLM_LINALG_RANKS_H
#define FLM_LINALG_RANKS_H

#include "src/linalg/matrix.h"

typedef enum { FLM_SUM, FLM_MINIMUM, FLM_MAXIMUM } flm_reduction;

typedef struct flm_ranks {
    int rank, count;
    /* Combines host values over the ranks, in place. */
    flm_status (*reduce)(const struct flm_ranks *self, flm_reduction reduction, double *values,
                         int count);
    /* Overwrites the ghosts of a vector with their owners' values. */
    flm_status (*update_ghosts)(const struct flm_ranks *self, flm_vector *vector);
} flm_ranks;

/* One process, where both do nothing. */
extern const flm_ranks flm_one_rank;

typedef struct flm_linear_solver {
    /* Solves from the guess in x, reading the owned entries of b and x, and leaves the ghosts of x
     * up to date. May wait. Fails with FLM_ERROR_NUMERICAL if it does not converge. */
    flm_status (*solve)(struct flm_linear_solver *self, const flm_vector *b, flm_vector *x,
                        int64_t *iterations);
    /* The matrix has new values. */
    flm_status (*refresh)(struct flm_linear_solver *self);
    void (*destroy)(struct flm_linear_solver *self);
} flm_linear_solver;

/* A symmetric positive definite system that is solved many times. */
typedef struct {
    flm_matrix *matrix;
    const flm_ranks *ranks; /* outlives the solver */
    int32_t owned;          /* rows */
    double tolerance;       /* as in flm_solver_options, but never 0 */
    double floor; /* a scaled residual whose root mean square is below this is enough too */
    int64_t max_iterations;
} flm_linear_system;

/* Jacobi-preconditioned conjugate gradients on the device. On one rank of a GPU a solve usually
 * waits once, and neither allocates nor uploads. */
flm_status flm_cg_create(const flm_linear_system *system, flm_linear_solver **solver);

#endif
