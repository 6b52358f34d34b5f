/* Grids that leave finite-element code nothing to rely on: distorted, with nodes and cells in
 * random order, and each cell turned at random. */
#ifndef FLM_TESTS_SAMPLE_GRID_H
#define FLM_TESTS_SAMPLE_GRID_H

#include "mesh/grid.h"

typedef struct {
    int type; /* a flm_shape, or another index into flm_cell_types */
    /* Columns of that type alternate with quadrilaterals or hexahedra. Columns of pyramids then
     * have wedges and tetrahedra too. */
    bool mixed;
    int boxes;                /* along each axis of [-1, 1]^dimension */
    double distortion;        /* of a smooth kind that keeps the boundary; up to about 0.1 */
    double jitter;            /* of inner nodes, as a share of a box */
    void (*map)(double x[3]); /* applied last, if not NULL */
} test_sample;

/* It has the facet set "boundary", and the cell set "odd" of every other cell. */
flm_grid *test_sample_grid(test_sample sample);

#endif
