/* The built-in models: the .mmt files of this folder, and the variants that their headers list. */
#ifndef FLM_ODE_MODELS_BUILTIN_H
#define FLM_ODE_MODELS_BUILTIN_H

#include "ode/equations/builder.h"

/* The index for flm_model_builtin, or an error that lists the names. */
flm_status flm_builtin_find(const char *name, int *index);

flm_status flm_builtin_read(int index, flm_builder *builder);

#endif
