/* What the tests of ensembles share. Each call fails the test if the library's does. */
#ifndef FLM_TESTS_ENSEMBLE_SOLVING_H
#define FLM_TESTS_ENSEMBLE_SOLVING_H

#include "tests/support/support.h"

/* An ensemble on the test's context, in which every trajectory starts at `initial`. Its parameters
 * are [trajectory][parameter], or NULL. */
flm_ensemble *ensemble_of(flm_ensemble_options options, const double *initial,
                          const double *parameters);

#define solve(ensemble, ...)                                                                       \
    assert_ok(flm_ensemble_solve(ensemble, &(flm_solve_options){__VA_ARGS__}))

/* A whole array, valid until the next call for that array. What the library leaves unwritten is
 * infinite. */
const double *values_of(const flm_ensemble *ensemble, flm_ensemble_array array);
int count_of(const flm_ensemble *ensemble, flm_ensemble_array array, int64_t trajectory);

#define assert_outcome(ensemble, trajectory, outcome)                                              \
    assert_int_equal(count_of(ensemble, FLM_ARRAY_OUTCOME, trajectory), outcome)

flm_ensemble_info info_of(const flm_ensemble *ensemble);

#define TIGHT(tolerance) .relative_tolerance = (tolerance), .absolute_tolerance = (tolerance)

/* With p = rho; written with double literals and pow, which must follow the precision. */
extern const char lorenz_text[];

/* With p = k1, k2, k3: `rates`, `jacobian`, and `conserved`, whose last equation is algebraic. */
extern const char robertson_text[];

/* u = height, velocity and p = restitution: `rates`, `height` and `bounce`. The accumulators are
 * the time of the last bounce, the velocity after it, and the least height in `watch`. */
extern const char ball_text[];

/* The path of a model with a gate y, a state w that follows it, and a parameter c.rate. */
const char *gate_model(void);

#endif
