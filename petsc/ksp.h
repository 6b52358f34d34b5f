/* The linear solver of src/linalg/ranks.h, as a KSP that takes PETSc's options. */
#ifndef FLM_PETSC_KSP_H
#define FLM_PETSC_KSP_H

#include "src/linalg/ranks.h"

flm_status flm_petsc_solver_create(const flm_linear_system *system, flm_linear_solver **made);

#endif
