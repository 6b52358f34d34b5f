/* An ensemble as one large system, for an integrator outside the library. */
#ifndef FLM_ODE_ENSEMBLE_EVALUATE_H
#define FLM_ODE_ENSEMBLE_EVALUATE_H

#include "src/core/error.h"

#include <fulmen/ensemble.h>

/* What such an integrator must know beyond flm_ensemble_info. */
typedef struct {
    flm_context *context;
    const double *mass; /* [states][states] on the host; NULL for the identity */
    bool has_noise, has_hooks_or_events;
} flm_ensemble_traits;

FLM_INTERNAL_API flm_ensemble_traits flm_ensemble_traits_of(const flm_ensemble *ensemble);

/* Takes a reference, which flm_ensemble_destroy gives back. */
FLM_INTERNAL_API flm_ensemble *flm_ensemble_retain(flm_ensemble *ensemble);

/* Each is one launch, over reals in device memory, with the ensemble's present parameters. `u` and
 * `rates` are [trajectory][state], as flm_ensemble_get gives them, and `blocks` is
 * [trajectory][rate][state]: the values of a block-diagonal CSR matrix. */
FLM_INTERNAL_API flm_status flm_ensemble_rates(flm_ensemble *ensemble, double time, const void *u,
                                               void *rates);
FLM_INTERNAL_API flm_status flm_ensemble_jacobian(flm_ensemble *ensemble, double time,
                                                  const void *u, void *blocks);

#endif
