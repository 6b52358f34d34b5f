/* The steps of closing the dofs, in their order. */
#ifndef FLM_DOFHANDLER_NUMBERING_H
#define FLM_DOFHANDLER_NUMBERING_H

#include "dofhandler/dofs.h"

/* Makes the subdomains, with their cells as in `order` and their tables still to be filled. */
flm_status flm_subdomains_create(flm_dofs *dofs, const int32_t *order);

/* The subdomain that a cell belongs to, or NULL. */
static inline flm_subdomain *flm_subdomain_of(const flm_dofs *dofs, int32_t cell) {
    for (flm_subdomain *s = dofs->subdomains; s < dofs->subdomains + dofs->subdomain_count; s++)
        if (s->type == dofs->grid->types[cell] && s->fields == dofs->cell_fields[cell]) return s;
    return NULL;
}

/* Fills the tables, the count and the dofs of the corners, in the order that the cells meet them.
 */
flm_status flm_number_sites(flm_dofs *dofs, const int32_t *order);

/* Derives the rest from the tables, after changing them to the numbering that was asked for. */
flm_status flm_numbering_finish(flm_dofs *dofs);

#endif
