/* A grid as bytes, for another rank of the same program. */
#ifndef FLM_PETSC_PARCEL_H
#define FLM_PETSC_PARCEL_H

#include "mesh/grid.h"

/* The grid has global ids and owners. Release the bytes with free(). */
flm_status flm_parcel_pack(const flm_grid *grid, char **bytes, int64_t *size);

flm_status flm_parcel_unpack(const char *bytes, flm_grid **grid);

#endif
