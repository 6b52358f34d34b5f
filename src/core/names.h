/* Looking a name up among known ones. */
#ifndef FLM_CORE_NAMES_H
#define FLM_CORE_NAMES_H

#include "src/core/error.h"

/* Finds `name`, or fails with FLM_ERROR_ARGUMENT and a message that says which `kind` of name is
 * unknown, suggests the nearest and lists the known ones. */
flm_status flm_name_find(const char *kind, const char *name, const char *const *known, int count,
                         int *index);

#endif
