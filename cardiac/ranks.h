/* How a simulation comes to run on many ranks, or with another linear solver. */
#ifndef FLM_CARDIAC_RANKS_H
#define FLM_CARDIAC_RANKS_H

#include "src/linalg/ranks.h"

#include <fulmen/monodomain.h>

/* Hands over the ranks, right after the simulation was created. Its grid is then one rank's part:
 * the owned nodes, every cell that touches one, and global ids and owners. */
FLM_INTERNAL_API void flm_monodomain_set_ranks(flm_monodomain *monodomain, flm_ranks *ranks);

#endif
