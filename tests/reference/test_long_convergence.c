/* The rate of convergence of every element, on every kind of geometry. */
#include "tests/reference/convergence.h"
#include "tests/support/support.h"

static void check_orders(flm_shape shape, const int boxes[3]) {
    for (flm_element element = 0; element < FLM_CONSTANT && boxes[element]; element++)
        test_check_convergence(
            (test_convergence){.type = shape, .boxes = boxes[element], .element = element});
}

TEST(lines) { check_orders(FLM_LINE, (int[3]){21, 7, 7}); }
TEST(triangles) { check_orders(FLM_TRIANGLE, (int[3]){21, 7, 7}); }
TEST(quadrilaterals) { check_orders(FLM_QUADRILATERAL, (int[3]){21, 7, 7}); }
TEST(tetrahedra) { check_orders(FLM_TETRAHEDRON, (int[3]){21, 7, 5}); }
TEST(hexahedra) { check_orders(FLM_HEXAHEDRON, (int[3]){11, 4, 4}); }
TEST(wedges) { check_orders(FLM_WEDGE, (int[3]){11, 5}); }
TEST(pyramids) { check_orders(FLM_PYRAMID, (int[3]){11}); }

TEST(constants) {
    test_check_convergence((test_convergence){
        .type = FLM_TRIANGLE, .mixed = true, .boxes = 12, .element = FLM_CONSTANT});
    test_check_convergence(
        (test_convergence){.type = FLM_TETRAHEDRON, .boxes = 6, .element = FLM_CONSTANT});
}

TEST(mixed_shapes) {
    test_check_convergence(
        (test_convergence){.type = FLM_PYRAMID, .mixed = true, .boxes = 12, .robin = true});
    test_check_convergence((test_convergence){
        .type = FLM_WEDGE, .mixed = true, .boxes = 6, .element = FLM_LAGRANGE_2});
}

TEST(curved_cells) {
    static const int types[] = {FLM_QUADRILATERAL_8, FLM_TETRAHEDRON_10, FLM_HEXAHEDRON_27};
    for (int i = 0; i < FLM_LENGTH(types); i++)
        test_check_convergence((test_convergence){
            .type = types[i], .boxes = 7, .element = FLM_LAGRANGE_2, .robin = i < 2});
}

TEST(lines_and_surfaces_in_space) {
    static const int types[] = {FLM_TRIANGLE, FLM_LINE_3, FLM_QUADRILATERAL_9};
    for (int i = 0; i < FLM_LENGTH(types); i++)
        test_check_convergence((test_convergence){.type = types[i],
                                                  .boxes = 12,
                                                  .element = flm_cell_types[types[i]].order - 1,
                                                  .robin = i % 2,
                                                  .on_sphere = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lines),
                                       cmocka_unit_test(triangles),
                                       cmocka_unit_test(quadrilaterals),
                                       cmocka_unit_test(tetrahedra),
                                       cmocka_unit_test(hexahedra),
                                       cmocka_unit_test(wedges),
                                       cmocka_unit_test(pyramids),
                                       cmocka_unit_test(constants),
                                       cmocka_unit_test(mixed_shapes),
                                       cmocka_unit_test(curved_cells),
                                       cmocka_unit_test(lines_and_surfaces_in_space)};
    return test_run(tests);
}
