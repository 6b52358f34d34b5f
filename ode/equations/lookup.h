/* Finding a model's variable by its whole name, or by its last part. */
#ifndef FLM_ODE_EQUATIONS_LOOKUP_H
#define FLM_ODE_EQUATIONS_LOOKUP_H

#include "src/core/error.h"

/* What follows the last dot. */
const char *flm_short_name(const char *name);

/* Name i is the pointer that lies i * `stride` bytes after `names`. `kind` is for the message. */
flm_status flm_variable_find(const char *kind, const char *name, const char *const *names,
                             size_t stride, int count, int *index);

#endif
