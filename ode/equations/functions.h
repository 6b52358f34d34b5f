/* A model as functions in a kernel's text, for any ODE method. */
#ifndef FLM_ODE_EQUATIONS_FUNCTIONS_H
#define FLM_ODE_EQUATIONS_FUNCTIONS_H

#include "src/device/source.h"

#include <fulmen/model.h>

typedef struct {
    const int *varying; /* p[k] is the parameter varying[k]; the others are folded in */
    int varying_count;
    bool jacobian, gates; /* which functions are wanted beside the rates */
} flm_model_functions;

/* Adds straight-line code in the model's own units, with its own stimulus and with guards at
 * removable singularities. For n states, each function writes all of its outputs:
 *
 *   FLM_INLINE void flm_model_rates(real t, const real *u, const real *p, real *du);
 *   FLM_INLINE void flm_model_jacobian(real t, const real *u, const real *p, real *dfdu,
 *                                      real *dfdt);
 *   FLM_INLINE void flm_model_gates(real t, const real *u, const real *p, real *du, real *slope);
 *
 * dfdu[i * n + j] is the derivative of rate i by state j. slope[i] is that of rate i by state i if
 * the state is a gate, whose rate is affine in it, and otherwise 0.
 *
 * `gate_count` may be NULL. */
flm_status flm_model_write_functions(const flm_model *model, flm_model_functions wanted,
                                     flm_source *source, int *gate_count);

#endif
