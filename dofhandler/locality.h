/* An order in which cells that are near in space are near in memory. */
#ifndef FLM_DOFHANDLER_LOCALITY_H
#define FLM_DOFHANDLER_LOCALITY_H

#include "mesh/grid.h"

/* All the cells of a grid, for free(), by where a Hilbert curve first meets one of their corners.
 */
flm_status flm_locality_order(const flm_grid *grid, int32_t **cells);

#endif
