/* Ranks find out which of their items are the same, by sending each to a rank that its key picks.
 */
#ifndef FLM_PETSC_RENDEZVOUS_H
#define FLM_PETSC_RENDEZVOUS_H

#include "dofhandler/dofs.h"
#include "petsc/common.h"

#include <petscsf.h>

/* An item's key is distinct on its rank. Of those who have it, the lowest rank that `claims` it
 * becomes its owner, or with no claim the lowest. */
typedef struct {
    flm_dof_key key;
    int32_t index;
    int32_t claims;
} flm_petsc_item;

/* Sets owners[index] to the owner's rank and index, for each item. */
PetscErrorCode flm_petsc_rendezvous(const flm_ranks *ranks, int32_t count,
                                    const flm_petsc_item *items, PetscSFNode *owners);

#endif
