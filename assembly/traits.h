/* What libfulmen_petsc needs of an operator beyond the public interface. */
#ifndef FLM_ASSEMBLY_TRAITS_H
#define FLM_ASSEMBLY_TRAITS_H

#include "src/core/error.h"

#include <fulmen/operator.h>

typedef struct {
    flm_context *context;
    flm_dofs *dofs;
    flm_constraints *constraints; /* may be NULL */
    flm_precision precision;
} flm_operator_traits;

FLM_INTERNAL_API flm_operator_traits flm_operator_traits_of(const flm_operator *op);
FLM_INTERNAL_API flm_operator *flm_elements_operator(const flm_elements *elements);

/* Each takes a reference, which destroying gives back. */
FLM_INTERNAL_API flm_operator *flm_operator_retain(flm_operator *op);
FLM_INTERNAL_API flm_elements *flm_elements_retain(flm_elements *elements);

#endif
