/* A box, as a lattice of small boxes that are all split in the same way. */
#include "mesh/grid.h"

#include "src/core/memory.h"

#include <math.h>
#include <string.h>

enum { CENTRE = 8, MAX_PIECES = 6 };

/* The cells of one small box, by the corners of the reference hexahedron. */
static const struct {
    int count;
    uint8_t corners[MAX_PIECES][FLM_MAX_CORNERS];
} splits[FLM_SHAPE_COUNT] = {
    /* clang-format off */
    [FLM_LINE] = {1, {{0, 1}}},
    [FLM_TRIANGLE] = {2, {{0, 1, 3}, {1, 2, 3}}},
    [FLM_QUADRILATERAL] = {1, {{0, 1, 2, 3}}},
    [FLM_TETRAHEDRON] = {6, {{0, 1, 3, 7}, {0, 4, 1, 7}, {1, 2, 3, 7},
                             {1, 6, 2, 7}, {1, 4, 5, 7}, {1, 5, 6, 7}}},
    [FLM_HEXAHEDRON] = {1, {{0, 1, 2, 3, 4, 5, 6, 7}}},
    [FLM_WEDGE] = {2, {{0, 1, 3, 4, 5, 7}, {1, 2, 3, 5, 6, 7}}},
    [FLM_PYRAMID] = {6, {{0, 1, 2, 3, CENTRE}, {0, 4, 5, 1, CENTRE}, {0, 3, 7, 4, CENTRE},
                         {1, 5, 6, 2, CENTRE}, {2, 6, 7, 3, CENTRE}, {4, 7, 6, 5, CENTRE}}},
    /* clang-format on */
};

/* An axis that the box does not have counts one small box and one point. */
typedef struct {
    flm_box box;
    int64_t boxes[3], points[3];
} lattice;

static int64_t product(const int64_t counts[3]) { return counts[0] * counts[1] * counts[2]; }

static flm_status plan(const flm_box *box, lattice *layout) {
    if ((unsigned)box->shape >= FLM_SHAPE_COUNT)
        return flm_fail(FLM_ERROR_ARGUMENT, "%d is not a shape", (int)box->shape);
    const flm_reference_cell *shape = &flm_shapes[box->shape];
    layout->box = *box;
    double cells = splits[box->shape].count;
    for (int i = 0; i < 3; i++) {
        const bool present = i < shape->dimension;
        if (present ? box->cells[i] < 1 : box->cells[i] < 0 || box->cells[i] > 1)
            return flm_fail(
                FLM_ERROR_ARGUMENT,
                "a box of %s cells has %d dimension(s), and cannot have %d cells along %c",
                shape->name, shape->dimension, box->cells[i], "xyz"[i]);
        if (!(box->size[i] >= 0) || isinf(box->size[i]))
            return flm_fail(FLM_ERROR_ARGUMENT, "a box's size along %c cannot be %g", "xyz"[i],
                            box -> size[i]);
        if (!box->size[i]) layout->box.size[i] = 1;
        layout->boxes[i] = present ? box->cells[i] : 1;
        layout->points[i] = layout->boxes[i] + present;
        cells *= (double)layout->boxes[i];
        const double step = layout->box.size[i] / (double)layout->boxes[i];
        if (present && step < fmax(1e-14 * fabs(box->corner[i]), 1e-30))
            return flm_fail(FLM_ERROR_ARGUMENT,
                            "cells of %g along %c, from %g on, would be lost to rounding", step,
                            "xyz"[i], box -> corner[i]);
    }
    if (cells > INT32_MAX)
        return flm_fail(FLM_ERROR_LIMIT, "the box would have %.4g cells, and the limit is 2^31 - 1",
                        cells);
    return FLM_OK;
}

/* Fills in the points of the lattice, moved by `shift` of a small box. Returns where they end. */
static double *place_nodes(const lattice *layout, const int64_t counts[3], double shift,
                           double *x) {
    int64_t at[3];
    for (at[2] = 0; at[2] < counts[2]; at[2]++)
        for (at[1] = 0; at[1] < counts[1]; at[1]++)
            for (at[0] = 0; at[0] < counts[0]; at[0]++)
                for (int i = 0; i < 3; i++)
                    *x++ = layout->box.corner[i] +
                           layout->box.size[i] * (((double)at[i] + shift) / layout->boxes[i]);
    return x;
}

static void connect_cells(const lattice *layout, flm_grid *grid) {
    const flm_shape shape = layout->box.shape;
    const int64_t *points = layout->points, *boxes = layout->boxes;
    int64_t steps[CENTRE + 1] = {0};
    for (int corner = 0; corner < CENTRE; corner++) {
        const double *xi = flm_shapes[FLM_HEXAHEDRON].corners[corner];
        steps[corner] = (int64_t)(xi[0] + points[0] * (xi[1] + points[1] * xi[2]));
    }
    int32_t *entry = grid->cells;
    for (int64_t row = 0; row < boxes[1] * boxes[2]; row++) {
        int64_t first = points[0] * (row % boxes[1] + points[1] * (row / boxes[1]));
        for (int64_t i = 0; i < boxes[0]; i++, first++) {
            steps[CENTRE] = product(points) + row * boxes[0] + i - first;
            for (int piece = 0; piece < splits[shape].count; piece++)
                for (int corner = 0; corner < flm_shapes[shape].corner_count; corner++)
                    *entry++ = first + steps[splits[shape].corners[piece][corner]];
        }
    }
    memset(grid->types, shape, grid->cell_count);
}

static bool is_on_side(flm_shape shape, int piece, int facet, int axis, int end) {
    const flm_reference_facet *side = &flm_shapes[shape].facets[facet];
    for (int i = 0; i < side->corner_count; i++) {
        const int corner = splits[shape].corners[piece][side->corners[i]];
        if (corner == CENTRE || flm_shapes[FLM_HEXAHEDRON].corners[corner][axis] != end)
            return false;
    }
    return true;
}

/* Lists the facets at one end of an axis. Returns where they end. */
static int32_t *list_side(const lattice *layout, int axis, int end, int32_t *member) {
    const flm_shape shape = layout->box.shape;
    const int64_t *boxes = layout->boxes, strides[3] = {1, boxes[0], boxes[0] * boxes[1]};
    const int fast = axis == 0, slow = 2 - (axis == 2);
    int pieces[2][2], count = 0;
    for (int piece = 0; piece < splits[shape].count; piece++)
        for (int facet = 0; facet < flm_shapes[shape].facet_count; facet++)
            if (is_on_side(shape, piece, facet, axis, end))
                memcpy(pieces[count++], (int[]){piece, facet}, sizeof *pieces);
    for (int64_t j = 0; j < boxes[slow]; j++)
        for (int64_t i = 0; i < boxes[fast]; i++) {
            const int64_t box =
                end * (boxes[axis] - 1) * strides[axis] + j * strides[slow] + i * strides[fast];
            for (int k = 0; k < count; k++) {
                *member++ = box * splits[shape].count + pieces[k][0];
                *member++ = pieces[k][1];
            }
        }
    return member;
}

static flm_status add_sides(const lattice *layout, flm_grid *grid) {
    static const char *const names[] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
    int64_t most = 0; /* a small box has at most two facets on a side */
    for (int axis = 0; axis < grid->dimension; axis++)
        most += 4 * product(layout->boxes) / layout->boxes[axis];
    if (most > INT32_MAX) return flm_fail(FLM_ERROR_LIMIT, "the box has too many boundary facets");
    int32_t *all;
    FLM_TRY(FLM_NEW(all, 2 * most));
    int32_t *start = all;
    flm_status status = FLM_OK;
    for (int side = 0; side < 2 * grid->dimension && !status; side++) {
        int32_t *end = list_side(layout, side / 2, side % 2, start);
        status = flm_grid_add_set(grid, FLM_FACETS, names[side], (end - start) / 2, start);
        start = end;
    }
    if (!status) status = flm_grid_add_set(grid, FLM_FACETS, "boundary", (start - all) / 2, all);
    free(all);
    return status;
}

flm_status flm_grid_box_sized(const flm_box *box, size_t size, flm_grid **grid) {
    FLM_REQUIRE(grid);
    *grid = NULL;
    FLM_REQUIRE(box);
    flm_box given;
    lattice layout;
    FLM_TRY(flm_options_read(&given, sizeof given, box, size));
    FLM_TRY(plan(&given, &layout));
    const int64_t centres = given.shape == FLM_PYRAMID ? product(layout.boxes) : 0;
    const int64_t cells = product(layout.boxes) * splits[given.shape].count;
    FLM_TRY(flm_grid_new(product(layout.points) + centres, cells,
                         cells * flm_shapes[given.shape].corner_count, grid));
    double *rest = place_nodes(&layout, layout.points, 0, (*grid)->coordinates);
    if (centres) place_nodes(&layout, layout.boxes, 0.5, rest);
    connect_cells(&layout, *grid);
    flm_status status = flm_grid_index(*grid);
    if (!status) status = add_sides(&layout, *grid);
    return flm_grid_or_failure(status, grid);
}
