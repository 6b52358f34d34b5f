/* Finding the cell at a point, or nearest to it. */
#ifndef FLM_MESH_LOCATE_H
#define FLM_MESH_LOCATE_H

#include "mesh/grid.h"

typedef struct flm_locator flm_locator;

typedef struct {
    int32_t cell;    /* -1 only if there are no cells, or the point is not finite */
    double xi[3];    /* the nearest point of the cell, in the reference cell */
    double distance; /* to it; 0, to rounding, for a point inside */
    double size;     /* the diagonal of the cell's bounding box, to judge the distance by */
} flm_location;

/* Over the given cells, of any dimensions, or if that is NULL over those of the highest. */
flm_status flm_locator_create(const flm_grid *grid, int32_t cell_count, const int32_t *cells,
                              flm_locator **locator);
void flm_locator_destroy(flm_locator *locator);

/* Takes logarithmic time, and may be called from several threads at once. */
flm_location flm_locator_find(const flm_locator *locator, const double x[3]);

#endif
