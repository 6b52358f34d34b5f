/* The halo of src/linalg/ranks.h, on PETSc's star forests. */
#ifndef FLM_PETSC_HALO_H
#define FLM_PETSC_HALO_H

#include "petsc/common.h"

flm_status flm_petsc_halo_create(const flm_ranks *ranks, const flm_halo_layout *layout,
                                 flm_halo **made);

/* Gives the ghosts of a host array their owners' values. */
PetscErrorCode flm_petsc_halo_share(flm_halo *self, PetscInt *values);

#endif
