/* Splitting a grid into parts, and making a grid of one. */
#ifndef FLM_MESH_PARTITION_H
#define FLM_MESH_PARTITION_H

#include "mesh/grid.h"

/* Gives each cell a part from 0 to part_count - 1, with METIS: about as many cells in each part,
 * and few nodes between parts. The same grid always gives the same parts. */
FLM_INTERNAL_API flm_status flm_grid_partition(const flm_grid *grid, int part_count,
                                               int32_t *parts);

typedef struct {
    int32_t cell_count;
    const int32_t *cells; /* distinct, in the order that they get; NULL: the first ones */
    /* Distinct, in the order that they get, and with every node of the cells among them. NULL: the
     * first ones or, with a count of 0, the nodes of the cells in rising order. */
    int32_t node_count;
    const int32_t *nodes;
    const int32_t *owners; /* for each node of the whole grid; NULL: as they are there */
    int rank;              /* with `owners` */
    bool without_fields;
} flm_grid_part;

/* A grid of some cells, with every set (if need be, empty) and field. Its nodes keep their global
 * ids, so those of a part of a grid on one rank are their numbers in the whole. */
FLM_INTERNAL_API flm_status flm_grid_extract(const flm_grid *grid, const flm_grid_part *choice,
                                             flm_grid **part);

#endif
