#include "assembly/operator.h"

flm_operator_traits flm_operator_traits_of(const flm_operator *op) {
    return (flm_operator_traits){op->context, op->space->dofs, op->options.constraints,
                                 op->options.precision};
}

flm_operator *flm_elements_operator(const flm_elements *elements) { return elements->op; }
