/* Reference cells, boxes, grids from arrays, sets and topology. Runs on the host alone. */
#include "mesh/topology.h"
#include "tests/mesh/grids.h"

TEST(each_function_is_one_at_its_node_and_zero_at_the_others) {
    for (int type = 0; type < FLM_CELL_TYPE_COUNT; type++)
        for (int node = 0; node < flm_cell_types[type].node_count; node++) {
            double xi[3], values[FLM_MAX_CELL_NODES];
            flm_shape_node_position(flm_cell_types[type].shape, node, xi);
            flm_cell_type_evaluate(type, xi, values, NULL);
            for (int other = 0; other < flm_cell_types[type].node_count; other++)
                assert_near(values[other], other == node, 1e-14);
        }
}

TEST(cells_of_second_order_follow_a_quadratic_map) {
    for (int type = FLM_TRIANGLE_6; type < FLM_CELL_TYPE_COUNT; type++) {
        flm_grid *grid = test_cell(type, 0.3);
        const double xi[3] = {0.1, 0.3, grid->dimension == 3 ? 0.4 : 0};
        double x[3], tangents[3][3];
        flm_cell_map(grid, 0, xi, x, tangents);
        assert_near(flm_distance3(x, (double[]){0.1 + 0.3 * 0.09, 0.3, xi[2]}), 0, 1e-14);
        assert_near(flm_distance3(tangents[0], (double[]){1, 0, 0}), 0, 1e-14);
        assert_near(flm_distance3(tangents[1], (double[]){0.18, 1, 0}), 0, 1e-14);
        assert_near(flm_distance3(tangents[2], (double[]){0, 0, grid->dimension == 3}), 0, 1e-14);
        assert_near(test_measure(grid), flm_cell_reference(grid, 0)->measure, 1e-14); /* a shear */
        flm_grid_destroy(grid);
    }
}

TEST(boxes_are_filled_by_upright_cells) {
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++) {
        flm_grid *grid = test_shaken_box(shape, 3, 1);
        assert_near(test_measure(grid), ((double[]){0, 2, 6, 24})[grid->dimension], 1e-12);
        for (int32_t cell = 0; cell < grid->cell_count; cell++)
            assert_int_equal(flm_cell_orientation(grid, cell), FLM_UPRIGHT);
        flm_grid_destroy(grid);
    }
}

static bool is_at_xmax(const double x[3], void *data) { return x[0] == *(double *)data; }

static void assert_same_facets(const flm_grid *grid, const char *a, const char *b) {
    const int32_t count = test_set_size(grid, FLM_FACETS, a);
    assert_int_equal(test_set_size(grid, FLM_FACETS, b), count);
    assert_memory_equal(flm_grid_find_set(grid, FLM_FACETS, a)->members,
                        flm_grid_find_set(grid, FLM_FACETS, b)->members,
                        sizeof(int32_t[2]) * count);
}

TEST(sides_of_a_box_face_outwards_and_are_its_boundary) {
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++) {
        flm_grid *grid = test_box(shape, 2);
        for (int side = 0; side < 2 * grid->dimension; side++) {
            const int axis = side / 2;
            double area[3], expected[3] = {0};
            expected[axis] = (side % 2 ? 1 : -1) * test_measure(grid) / (2 + axis);
            test_facet_area(grid, test_format("%c%s", "xyz"[axis], side % 2 ? "max" : "min"), area);
            assert_near(flm_distance3(area, expected), 0, 1e-12);
        }
        assert_ok(flm_grid_add_boundary(grid, "found", NULL, NULL));
        assert_ok(flm_grid_add_boundary(grid, "right", is_at_xmax, &grid->upper[0]));
        assert_same_facets(grid, "found", "boundary");
        assert_same_facets(grid, "right", "xmax");
        flm_grid_destroy(grid);
    }
}

TEST(bad_boxes_are_refused) {
    flm_grid *grid;
    assert_fails(flm_grid_box(&(flm_box){.shape = FLM_HEXAHEDRON, .cells = {2, 2}}, &grid),
                 FLM_ERROR_ARGUMENT, "0 cells along z");
    assert_fails(flm_grid_box(&(flm_box){.cells = {2, 2}}, &grid), FLM_ERROR_ARGUMENT, "along y");
    assert_fails(flm_grid_box(&(flm_box){.cells = {2}, .size = {-1}}, &grid), FLM_ERROR_ARGUMENT,
                 "cannot be -1");
    assert_fails(flm_grid_box(&(flm_box){.cells = {2}, .corner = {1e20}}, &grid),
                 FLM_ERROR_ARGUMENT, "lost to rounding");
    const flm_box huge = {.shape = FLM_WEDGE, .cells = {INT32_MAX, INT32_MAX, INT32_MAX}};
    assert_fails(flm_grid_box(&huge, &grid), FLM_ERROR_LIMIT, "2^31");
    assert_null(grid);
}

static flm_grid_arrays arrays_of(const flm_grid *grid) {
    return (flm_grid_arrays){.node_count = grid->node_count,
                             .coordinates = grid->coordinates,
                             .cell_count = grid->cell_count,
                             .cells = grid->cells,
                             .shape = flm_cell_type_of(grid, 0)->shape,
                             .nodes_per_cell = grid->nodes_per_cell,
                             .notice = test_notice};
}

TEST(mirror_images_are_reoriented_and_counted) {
    for (int type = 0; type < FLM_CELL_TYPE_COUNT; type++) {
        flm_grid *image = test_cell(type, type < FLM_SHAPE_COUNT ? 0 : 0.3), *grid;
        for (int32_t node = 0; node < image->node_count; node++) image->coordinates[3 * node] *= -1;
        const flm_grid_arrays arrays = arrays_of(image);
        assert_ok(flm_grid_create(&arrays, &grid));
        assert_contains(test_notices(), "1 of 1 cells were inverted");
        assert_int_equal(flm_cell_orientation(grid, 0), FLM_UPRIGHT);
        assert_near(test_measure(grid), flm_cell_reference(grid, 0)->measure, 1e-14);
        flm_grid_destroy(grid);
        flm_grid_destroy(image);
    }
}

TEST(bad_cells_are_refused_by_number) {
    flm_grid *box = test_box(FLM_HEXAHEDRON, 1), *grid;
    flm_grid_arrays arrays = arrays_of(box);
    int32_t *nodes = flm_cell_nodes(box, 4);
    flm_nodes_permute(8, (int8_t[]){0, 1, 2, 3, 4, 7, 6, 5}, nodes);
    assert_fails(flm_grid_create(&arrays, &grid), FLM_ERROR_ARGUMENT, "cell 4 (a hexahedron");
    assert_contains(flm_last_error(), "tangled");
    memcpy(nodes + 4, nodes, sizeof(int32_t[4]));
    assert_fails(flm_grid_create(&arrays, &grid), FLM_ERROR_ARGUMENT, "it has no volume");
    box->coordinates[7] = NAN;
    assert_fails(flm_grid_create(&arrays, &grid), FLM_ERROR_ARGUMENT, "node 2 is at");
    nodes[0] = 24;
    assert_fails(flm_grid_create(&arrays, &grid), FLM_ERROR_ARGUMENT, "cell 4 has node 24");
    arrays.nodes_per_cell = 9;
    assert_fails(flm_grid_create(&arrays, &grid), FLM_ERROR_ARGUMENT, "cannot have 9 nodes");
    flm_grid_destroy(box);
}

TEST(mixed_cells_keep_their_order_ids_and_owners) {
    const double x[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {5, 5, 5}, {6, 5, 5}};
    flm_grid *grid;
    assert_ok(flm_grid_create(
        &(flm_grid_arrays){.node_count = 6,
                           .coordinates = *x,
                           .cell_count = 3,
                           .cells = (int32_t[]){3, 4, 0, 1, 2, 3, 0, 1, 2},
                           .shapes = (flm_shape[]){FLM_LINE, FLM_TETRAHEDRON, FLM_TRIANGLE},
                           .global_ids = (int64_t[]){9, 8, 7, 6, 5, 1LL << 40},
                           .owners = (int32_t[]){0, 0, 1, 1, 1, 2}},
        &grid));
    flm_grid_info info;
    flm_grid_describe(grid, &info);
    assert_true(info.dimension == 3 && info.cell_count == 3 && info.upper[0] == 6);
    flm_shape shape;
    int count;
    assert_int_equal(flm_grid_cell(grid, 2, &shape, &count)[2], 2);
    assert_true(shape == FLM_TRIANGLE && count == 3);
    assert_null(flm_grid_cell(grid, 3, NULL, NULL));
    assert_true(flm_node_global_id(grid, 5) == 1LL << 40 && flm_node_owner(grid, 5) == 2);
    int32_t labels[6], components;
    assert_ok(flm_grid_components(grid, labels, &components));
    assert_true(components == 1 && labels[3] == 0 && labels[4] == -1);
    flm_grid_destroy(grid);
}

TEST(sets_and_fields_are_checked_and_found_by_name) {
    flm_grid *grid = test_box(FLM_LINE, 3);
    assert_ok(flm_grid_add_set(grid, FLM_NODES, "ends", 3, (int32_t[]){3, 0, 3}));
    assert_int_equal(test_set_size(grid, FLM_NODES, "ends"), 2);
    assert_int_equal(flm_grid_find_set(grid, FLM_NODES, "ends")->members[1], 3);
    assert_fails(flm_grid_add_set(grid, FLM_NODES, "ends", 0, NULL), FLM_ERROR_ARGUMENT, "already");
    assert_fails(flm_grid_add_set(grid, FLM_CELLS, "a", 1, (int32_t[]){3}), FLM_ERROR_ARGUMENT,
                 "has cell 3");
    assert_fails(flm_grid_add_set(grid, FLM_FACETS, "a", 1, (int32_t[]){0, 2}), FLM_ERROR_ARGUMENT,
                 "facet 2 of cell 0");
    assert_fails(flm_grid_get_set(grid, FLM_FACETS, "Xmax", NULL, NULL), FLM_ERROR_ARGUMENT,
                 "the nearest is 'xmax' (known: xmin, xmax, boundary)");
    assert_ok(flm_grid_add_field(grid, FLM_CELLS, "area", 1, (double[]){1, 2, 3}));
    assert_true(test_field(grid, FLM_CELLS, "area")[2] == 3);
    assert_string_equal(flm_grid_field_name(grid, FLM_CELLS, 0), "area");
    assert_fails(flm_grid_get_field(grid, FLM_NODES, "area", NULL, NULL), FLM_ERROR_ARGUMENT,
                 "unknown node field 'area'");
    flm_grid_destroy(grid);
}

TEST(edges_are_distinct_and_found_again) {
    flm_grid *grid = test_box(FLM_HEXAHEDRON, 2);
    flm_edges edges;
    assert_ok(flm_edges_create(grid, 3, &edges));
    assert_int_equal(edges.starts[grid->node_count], 2 * 4 * 5 + 3 * 3 * 5 + 3 * 4 * 4);
    for (int32_t node = 0; node < grid->node_count; node++)
        for (int64_t edge = edges.starts[node]; edge < edges.starts[node + 1]; edge++)
            assert_int_equal(flm_edges_find(&edges, edges.ends[edge], node), edge);
    flm_edges_free(&edges);
    flm_grid_destroy(grid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_is_one_at_its_node_and_zero_at_the_others),
        cmocka_unit_test(cells_of_second_order_follow_a_quadratic_map),
        cmocka_unit_test(boxes_are_filled_by_upright_cells),
        cmocka_unit_test(sides_of_a_box_face_outwards_and_are_its_boundary),
        cmocka_unit_test(bad_boxes_are_refused),
        cmocka_unit_test(mirror_images_are_reoriented_and_counted),
        cmocka_unit_test(bad_cells_are_refused_by_number),
        cmocka_unit_test(mixed_cells_keep_their_order_ids_and_owners),
        cmocka_unit_test(sets_and_fields_are_checked_and_found_by_name),
        cmocka_unit_test(edges_are_distinct_and_found_again),
    };
    return test_run(tests);
}
