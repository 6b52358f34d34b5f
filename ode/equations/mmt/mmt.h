/* Myokit's .mmt format: https://myokit.readthedocs.io/en/stable/syntax/ */
#ifndef FLM_ODE_EQUATIONS_MMT_H
#define FLM_ODE_EQUATIONS_MMT_H

#include "ode/equations/builder.h"

/* Reads the model and its protocol from terminated text. A script is ignored. */
flm_status flm_mmt_read(const char *text, flm_builder *builder);

#endif
