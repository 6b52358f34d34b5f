/* Fields of fibres, sheets and their normals, whose vectors have no sign. */
#ifndef FLM_MESH_DIRECTIONS_H
#define FLM_MESH_DIRECTIONS_H

#include "mesh/grid.h"

/* "fibre", "sheet" or "normal" for a field of three components under that name or one that other
 * tools use for it; else NULL. */
const char *flm_direction_name(const flm_grid_field *field);

/* Whether a field has one, two or three directions, under a name that starts with "fib" or that
 * flm_direction_name knows. */
bool flm_field_has_directions(const flm_grid_field *field);

/* The mean of a nodal field over some nodes. Directions are first turned to agree in sign, and keep
 * their mean length; with `directions` each three components are one. */
void flm_field_mean(const flm_grid_field *field, bool directions, int count, const int32_t *nodes,
                    double *mean);

#endif
