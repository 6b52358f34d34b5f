/* A sample of the rates that test_long_convergence.c has for every element. */
#include "tests/reference/convergence.h"
#include "tests/support/support.h"

TEST(cubic_triangles_beside_quadrilaterals) {
    if (test_small()) skip();
    test_check_convergence((test_convergence){
        .type = FLM_TRIANGLE, .mixed = true, .boxes = 6, .element = FLM_LAGRANGE_3});
}

TEST(curved_triangles_on_a_sphere) {
    test_check_convergence((test_convergence){
        .type = FLM_TRIANGLE_6, .boxes = 7, .element = FLM_LAGRANGE_2, .on_sphere = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cubic_triangles_beside_quadrilaterals),
                                       cmocka_unit_test(curved_triangles_on_a_sphere)};
    return test_run(tests);
}
