/* The sites of a field that lie on a set. */
#ifndef FLM_DOFHANDLER_SET_SITES_H
#define FLM_DOFHANDLER_SET_SITES_H

#include "dofhandler/dofs.h"

/* Their first dofs, ascending, for free(). The set is of nodes or of facets. */
flm_status flm_dofs_on_set(const flm_dofs *dofs, int field, flm_entity kind, const char *set,
                           int32_t *count, int32_t **site_dofs);

#endif
