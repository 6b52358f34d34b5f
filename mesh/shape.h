/* Reference cells, in Gmsh's node order, and the functions that map them into space.
 *
 * Reference coordinates lie in [0, 1]: simplices have a corner at the origin and one on each axis,
 * a wedge is a triangle times a line, and a pyramid has the unit square as its base and its apex at
 * (0, 0, 1). A cell of second order has its corners, then a node on each edge, then, unless it is
 * of the serendipity kind, one on each four-sided facet and one inside a quadrilateral or a
 * hexahedron, each in the order of the tables. */
#ifndef FLM_MESH_SHAPE_H
#define FLM_MESH_SHAPE_H

#include "src/core/error.h"

#include <fulmen/grid.h>

enum {
    FLM_SHAPE_COUNT = 7,
    FLM_MAX_CORNERS = 8,
    FLM_MAX_EDGES = 12,
    FLM_MAX_FACETS = 6,
    FLM_MAX_FACET_CORNERS = 4,
    FLM_MAX_CELL_NODES = 27
};

/* A facet is a point (1 corner), a line (2), a triangle (3) or a quadrilateral (4). Its corners run
 * anticlockwise as seen from outside; in two dimensions, anticlockwise round the cell. */
typedef struct {
    int corner_count;
    int8_t corners[FLM_MAX_FACET_CORNERS];
} flm_reference_facet;

typedef struct {
    const char *name; /* "tetrahedron" */
    int dimension, corner_count, edge_count, facet_count;
    double measure;
    double corners[FLM_MAX_CORNERS][3];
    int8_t edges[FLM_MAX_EDGES][2]; /* a line is its own one edge */
    flm_reference_facet facets[FLM_MAX_FACETS];
    int8_t mirror[FLM_MAX_CORNERS]; /* the corners of the same cell, turned inside out */
} flm_reference_cell;

FLM_INTERNAL_API extern const flm_reference_cell flm_shapes[FLM_SHAPE_COUNT]; /* by flm_shape */

/* A shape with a number of nodes. The types of first order are the values of flm_shape. */
typedef enum {
    FLM_LINE_3 = FLM_SHAPE_COUNT,
    FLM_TRIANGLE_6,
    FLM_QUADRILATERAL_8,
    FLM_QUADRILATERAL_9,
    FLM_TETRAHEDRON_10,
    FLM_HEXAHEDRON_20,
    FLM_HEXAHEDRON_27,
    FLM_WEDGE_15,
    FLM_WEDGE_18,
    FLM_PYRAMID_13,
    FLM_PYRAMID_14,
    FLM_CELL_TYPE_COUNT
} flm_second_order_type;

typedef struct {
    const char *name; /* as meshio has it: "tetra", "quad8" */
    flm_shape shape;
    int node_count, order;
    bool serendipity;
} flm_cell_type;

FLM_INTERNAL_API extern const flm_cell_type flm_cell_types[FLM_CELL_TYPE_COUNT];

/* Whether every cell of the type has a constant Jacobian. */
static inline bool flm_cell_type_is_affine(int type) {
    return type == FLM_LINE || type == FLM_TRIANGLE || type == FLM_TETRAHEDRON;
}

/* -1 if there is none. */
int flm_cell_type_find(flm_shape shape, int node_count);

/* The corners of which a node is the centre, a bit each. */
unsigned flm_shape_node_corners(flm_shape shape, int node);

/* The reverse, for the corners of a node that exists. */
int flm_shape_find_node(flm_shape shape, unsigned corners);

void flm_shape_node_position(flm_shape shape, int node, double xi[3]);

/* The corners of a facet, a bit each. A node lies on the facet if its own bits are among them. */
unsigned flm_shape_facet_corners(flm_shape shape, int facet);

/* Node i becomes what was node order[i]. */
void flm_nodes_permute(int count, const int8_t *order, int32_t *nodes);

/* The function of each node at `xi`, and its derivatives by xi. Either output may be NULL. */
void flm_cell_type_evaluate(int type, const double xi[3], double *values, double (*gradients)[3]);

#endif
