/* Mirroring inverted cells, and refusing those that no order of nodes can mend. */
#include "mesh/geometry.h"

#include "src/core/text.h"

static void mirror_order(const flm_cell_type *type, int8_t order[FLM_MAX_CELL_NODES]) {
    for (int node = 0; node < type->node_count; node++) {
        const unsigned corners = flm_shape_node_corners(type->shape, node);
        unsigned mirrored = 0;
        for (int corner = 0; corner < FLM_MAX_CORNERS; corner++)
            mirrored |= (corners >> corner & 1) << flm_shapes[type->shape].mirror[corner];
        order[node] = flm_shape_find_node(type->shape, mirrored);
    }
}

static flm_status refuse(const flm_grid *grid, int32_t cell, int32_t count) {
    const flm_reference_cell *shape = flm_cell_reference(grid, cell);
    static const char *const measures[] = {NULL, "length", "area", "volume"};
    flm_text message = {0};
    double centre[3];
    flm_cell_centre(grid, cell, centre);
    flm_text_printf(&message, "cell %d (a %s at (%g, %g, %g), with nodes", cell, shape->name,
                    centre[0], centre[1], centre[2]);
    for (int corner = 0; corner < shape->corner_count; corner++)
        flm_text_printf(&message, " %d", flm_cell_nodes(grid, cell)[corner]);
    flm_text_add(&message, ", all counted from 0) is ");
    if (flm_cell_orientation(grid, cell) == FLM_TANGLED)
        flm_text_add(&message, "tangled: part of it is inside out");
    else
        flm_text_printf(&message, "degenerate: it has no %s", measures[shape->dimension]);
    if (count > 1) flm_text_printf(&message, " (%d cells are degenerate or tangled)", count);
    flm_error_set("%s; repair the mesh there", flm_text_string(&message));
    flm_text_free(&message);
    return FLM_ERROR_ARGUMENT;
}

flm_status flm_grid_orient(flm_grid *grid, flm_listener listener) {
    int8_t mirrors[FLM_CELL_TYPE_COUNT][FLM_MAX_CELL_NODES];
    for (int type = 0; type < FLM_CELL_TYPE_COUNT; type++)
        if (grid->type_counts[type]) mirror_order(&flm_cell_types[type], mirrors[type]);
    int32_t first_bad = 0, bad = 0;
    for (int32_t cell = 0; cell < grid->cell_count; cell++) {
        const flm_orientation orientation = flm_cell_orientation(grid, cell);
        if (orientation == FLM_INVERTED) {
            flm_nodes_permute(flm_cell_type_of(grid, cell)->node_count, mirrors[grid->types[cell]],
                              flm_cell_nodes(grid, cell));
            grid->reoriented_cells++;
        } else if (orientation != FLM_UPRIGHT && !bad++) {
            first_bad = cell;
        }
    }
    if (bad) return refuse(grid, first_bad, bad);
    if (grid->reoriented_cells)
        flm_notify(listener, "%d of %d cells were inverted, and have been reoriented",
                   grid->reoriented_cells, grid->cell_count);
    return FLM_OK;
}
