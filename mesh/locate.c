/* A tree of bounding boxes over the cells, searched nearest first. */
#include "mesh/locate.h"

#include "mesh/geometry.h"
#include "mesh/tree.h"
#include "src/core/memory.h"

#include <string.h>

enum { NEWTON_STEPS = 30 };

struct flm_locator {
    flm_grid *grid;
    int32_t *cells;
    flm_tree tree;
};

static void bound_nodes(const flm_grid *grid, int32_t cell, flm_bounds *bounds) {
    const int32_t *nodes = flm_cell_nodes(grid, cell);
    *bounds = flm_empty_bounds();
    for (int node = 0; node < flm_cell_type_of(grid, cell)->node_count; node++)
        flm_bounds_include(bounds, flm_node_position(grid, nodes[node]));
}

static void bound_cell(const void *data, int32_t item, flm_bounds *bounds) {
    const flm_locator *locator = data;
    bound_nodes(locator->grid, locator->cells[item], bounds);
    if (flm_cell_type_of(locator->grid, locator->cells[item])->order == 1) return;
    for (int i = 0; i < 3; i++) { /* a curved cell may bulge past its nodes */
        const double margin = (bounds->upper[i] - bounds->lower[i]) / 2;
        bounds->lower[i] -= margin;
        bounds->upper[i] += margin;
    }
}

flm_status flm_locator_create(const flm_grid *grid, int32_t cell_count, const int32_t *cells,
                              flm_locator **locator) {
    FLM_TRY(FLM_NEW(*locator, 1));
    flm_locator *made = *locator;
    made->grid = flm_grid_retain(grid);
    int32_t count = 0;
    if (!cells) cell_count = grid->cell_count;
    flm_status status = FLM_NEW(made->cells, cell_count);
    for (int32_t i = 0; i < cell_count && !status; i++)
        if (cells || flm_cell_is_top(grid, i)) made->cells[count++] = cells ? cells[i] : i;
    if (!status) status = flm_tree_create(count, bound_cell, made, &made->tree);
    if (status) {
        flm_locator_destroy(made);
        *locator = NULL;
    }
    return status;
}

void flm_locator_destroy(flm_locator *locator) {
    if (!locator) return;
    flm_tree_free(&locator->tree);
    flm_grid_destroy(locator->grid);
    free(locator->cells);
    free(locator);
}

/* A corner, an edge, a facet or all of the reference cell, as an origin and directions. */
typedef struct {
    int dimension;
    double origin[3], directions[3][3];
} piece;

/* The least-squares solution of sum step[j] columns[j] = target, by Gram-Schmidt. */
static void solve(int count, double columns[3][3], const double target[3], double step[3]) {
    double shares[3][3];
    for (int j = 0; j < count; j++) {
        for (int k = 0; k < j; k++) {
            shares[k][j] = flm_dot3(columns[k], columns[j]) / flm_dot3(columns[k], columns[k]);
            for (int i = 0; i < 3; i++) columns[j][i] -= shares[k][j] * columns[k][i];
        }
    }
    for (int j = count - 1; j >= 0; j--) {
        step[j] = flm_dot3(columns[j], target) / flm_dot3(columns[j], columns[j]);
        for (int k = j + 1; k < count; k++) step[j] -= shares[j][k] * step[k];
    }
}

/* Moves `xi`, within the plane of the piece, to where the cell is nearest to `x`. */
static void descend(const flm_grid *grid, int32_t cell, const piece *part, const double x[3],
                    double xi[3]) {
    const int steps = flm_cell_type_is_affine(grid->types[cell]) ? 1 : NEWTON_STEPS;
    memcpy(xi, part->origin, sizeof part->origin);
    for (int iteration = 0; iteration < steps && part->dimension; iteration++) {
        double here[3], tangents[3][3], columns[3][3] = {0}, step[3], residual[3], longest = 0;
        flm_cell_map(grid, cell, xi, here, tangents);
        flm_subtract3(x, here, residual);
        for (int j = 0; j < part->dimension; j++)
            for (int k = 0; k < 3; k++)
                for (int i = 0; i < 3; i++)
                    columns[j][i] += part->directions[j][k] * tangents[k][i];
        solve(part->dimension, columns, residual, step);
        for (int j = 0; j < part->dimension; j++) {
            for (int i = 0; i < 3; i++) xi[i] += step[j] * part->directions[j][i];
            longest = fmax(longest, fabs(step[j]));
        }
        if (longest < 1e-10 || longest > 1e3) return;
    }
}

static bool is_inside(flm_shape shape, const double xi[3]) {
    const double slack = 1e-12;
    double reach = FLM_MAX(xi[0], xi[1]);
    if (shape == FLM_TRIANGLE || shape == FLM_TETRAHEDRON || shape == FLM_WEDGE)
        reach = xi[0] + xi[1];
    if (shape == FLM_TETRAHEDRON || shape == FLM_PYRAMID) reach += xi[2];
    return xi[0] >= -slack && xi[1] >= -slack && xi[2] >= -slack && xi[2] <= 1 + slack &&
           reach <= 1 + slack;
}

/* Tries the piece between some corners, from its centre. Says whether its nearest point lies in it.
 */
static bool try_piece(const flm_grid *grid, int32_t cell, int dimension, int count,
                      const int8_t *corners, const double x[3], flm_location *best) {
    const flm_reference_cell *shape = flm_cell_reference(grid, cell);
    piece part = {.dimension = dimension, .directions = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int k = 0; k < count; k++)
        for (int i = 0; i < 3; i++) part.origin[i] += shape->corners[corners[k]][i] / count;
    for (int j = 0; j < dimension && dimension < shape->dimension; j++)
        flm_subtract3(shape->corners[corners[j + 1]], shape->corners[corners[0]],
                      part.directions[j]);
    double xi[3], nearest[3];
    descend(grid, cell, &part, x, xi);
    if (!is_inside(flm_cell_type_of(grid, cell)->shape, xi)) return false;
    flm_cell_map(grid, cell, xi, nearest, NULL);
    const double distance = flm_distance3(x, nearest);
    if (distance < best->distance) {
        *best = (flm_location){.cell = cell, .distance = distance};
        memcpy(best->xi, xi, sizeof xi);
    }
    return true;
}

typedef struct {
    const flm_locator *locator;
    const double *x;
    bool inside_only;
    flm_location best;
} search;

static double visit_cell(void *data, int32_t item) {
    static const int8_t all[FLM_MAX_CORNERS] = {0, 1, 2, 3, 4, 5, 6, 7};
    search *query = data;
    const flm_grid *grid = query->locator->grid;
    const int32_t cell = query->locator->cells[item];
    const flm_reference_cell *shape = flm_cell_reference(grid, cell);
    flm_location *best = &query->best;
    if (try_piece(grid, cell, shape->dimension, shape->corner_count, all, query->x, best)) {
        /* Inside a solid, nothing is nearer. */
        return shape->dimension == 3 ? -1 : query->inside_only ? 0 : best->distance;
    }
    if (query->inside_only) return 0;
    for (int facet = 0; shape->dimension == 3 && facet < shape->facet_count; facet++)
        try_piece(grid, cell, 2, shape->facets[facet].corner_count, shape->facets[facet].corners,
                  query->x, best);
    for (int edge = 0; shape->dimension > 1 && edge < shape->edge_count; edge++)
        try_piece(grid, cell, 1, 2, shape->edges[edge], query->x, best);
    for (int corner = 0; corner < shape->corner_count; corner++)
        try_piece(grid, cell, 0, 1, all + corner, query->x, best);
    return best->distance;
}

flm_location flm_locator_find(const flm_locator *locator, const double x[3]) {
    /* Most points lie in a cell, and that is much quicker to find than the nearest of an outline.
     */
    search query = {locator, x, true, {.cell = -1, .distance = INFINITY}};
    if (!isfinite(flm_dot3(x, x))) return query.best;
    if (flm_tree_search(&locator->tree, x, 0, visit_cell, &query) >= 0 && query.best.distance > 0) {
        query.inside_only = false;
        flm_tree_search(&locator->tree, x, query.best.distance, visit_cell, &query);
    }
    if (query.best.cell < 0) return query.best;
    flm_bounds bounds;
    bound_nodes(locator->grid, query.best.cell, &bounds);
    query.best.size = flm_distance3(bounds.lower, bounds.upper);
    return query.best;
}
