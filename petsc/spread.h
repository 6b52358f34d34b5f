/* Spreading devices and grids over PETSc's ranks. Each call fails on all of them or on none. */
#ifndef FLM_PETSC_SPREAD_H
#define FLM_PETSC_SPREAD_H

#include "petsc/common.h"

flm_status flm_spread_context(const flm_ranks *ranks, flm_context_options options,
                              flm_context **context);

flm_status flm_spread_grid(const flm_ranks *ranks, flm_grid *grid, flm_parts parts,
                           flm_grid **part);

#endif
