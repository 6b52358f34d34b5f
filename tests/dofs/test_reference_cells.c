/* Quadrature rules and bases. Runs on the host alone. */
#include "assembly/quadrature.h"
#include "dofhandler/basis.h"
#include "tests/support/support.h"

static double factorial(int n) { return tgamma(n + 1); }

static double exact_integral(flm_shape shape, int i, int j, int k) {
    const double triangle = factorial(i) * factorial(j) / factorial(i + j + 2);
    const double square = 1.0 / ((i + 1) * (j + 1));
    switch (shape) {
    case FLM_TRIANGLE:
    case FLM_WEDGE: return triangle / (k + 1);
    case FLM_TETRAHEDRON:
        return factorial(i) * factorial(j) * factorial(k) / factorial(i + j + k + 3);
    case FLM_PYRAMID:
        return square * factorial(k) * factorial(i + j + 2) / factorial(i + j + k + 3);
    default: return square / (k + 1);
    }
}

/* Whether x^i y^j z^k has that degree, in the shape's own sense. */
static bool has_degree(flm_shape shape, int degree, int i, int j, int k) {
    if ((j && flm_shapes[shape].dimension < 2) || (k && flm_shapes[shape].dimension < 3))
        return false;
    if (shape == FLM_QUADRILATERAL || shape == FLM_HEXAHEDRON) return true;
    return i + j + (shape == FLM_WEDGE ? 0 : k) <= degree;
}

static double monomial(const double x[3], int i, int j, int k) {
    return __builtin_powi(x[0], i) * __builtin_powi(x[1], j) * __builtin_powi(x[2], k);
}

#define EACH_MONOMIAL(shape, degree)                                                               \
    for (int m = 0, n = (degree) + 1, i, j, k; i = m % n, j = m / n % n, k = m / n / n, k < n;     \
         m++)                                                                                      \
        if (has_degree(shape, degree, i, j, k))

static void check_rule(flm_shape shape, int degree) {
    flm_quadrature rule;
    assert_ok(flm_quadrature_create(shape, degree, &rule));
    for (int q = 0; q < rule.count; q++) {
        double corners[FLM_MAX_CORNERS];
        flm_cell_type_evaluate(shape, rule.points + 3 * q, corners, NULL);
        for (int c = 0; c < flm_shapes[shape].corner_count; c++) assert_true(corners[c] > 0);
        assert_true(rule.weights[q] > 0);
        if (rule.line_count)
            assert_true(rule.points[3 * q] == rule.line_points[q % rule.line_count]);
    }
    EACH_MONOMIAL(shape, degree) {
        double sum = 0;
        for (int q = 0; q < rule.count; q++)
            sum += rule.weights[q] * monomial(rule.points + 3 * q, i, j, k);
        assert_near(sum / exact_integral(shape, i, j, k), 1, 5e-14);
    }
    flm_quadrature_free(&rule);
}

TEST(rules_are_exact_positive_and_inside) {
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++)
        for (int degree = 0; degree <= (test_small() ? 9 : FLM_MAX_QUADRATURE_DEGREE); degree++)
            check_rule(shape, degree);
    flm_quadrature rule;
    assert_fails(flm_quadrature_create(FLM_LINE, 20, &rule), FLM_ERROR_LIMIT, "degree 20");
    assert_fails(flm_quadrature_create(FLM_LINE, -1, &rule), FLM_ERROR_ARGUMENT, "degree -1");
}

TEST(rules_of_low_degree_are_small) {
    static const int counts[FLM_SHAPE_COUNT][6] = {
        [FLM_LINE] = {1, 2, 2, 3, 3, 4},           [FLM_TRIANGLE] = {1, 3, 6, 6, 7, 12},
        [FLM_QUADRILATERAL] = {1, 4, 4, 9, 9, 16}, [FLM_TETRAHEDRON] = {1, 4, 8, 14, 14, 24},
        [FLM_HEXAHEDRON] = {1, 8, 8, 27, 27, 64},  [FLM_WEDGE] = {1, 6, 12, 18, 21, 48},
        [FLM_PYRAMID] = {1, 8, 8, 27, 27, 64}};
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++)
        for (int degree = 1; degree <= 6; degree++) {
            flm_quadrature rule;
            assert_ok(flm_quadrature_create(shape, degree, &rule));
            assert_int_equal(rule.count, counts[shape][degree - 1]);
            flm_quadrature_free(&rule);
        }
}

static void check_nodal(const flm_basis *basis) {
    for (int i = 0; i < basis->count; i++) {
        double values[FLM_MAX_SITES];
        flm_basis_tabulate(basis, 1, basis->sites[i].point, values, NULL);
        for (int j = 0; j < basis->count; j++) assert_near(values[j], i == j, 1e-13);
    }
}

static void check_polynomials(const flm_basis *basis, const double x[3]) {
    double values[FLM_MAX_SITES], gradients[FLM_MAX_SITES][3];
    flm_basis_tabulate(basis, 1, x, values, gradients[0]);
    EACH_MONOMIAL(basis->shape, basis->order) {
        const double exact[4] = {i * monomial(x, i - !!i, j, k), j * monomial(x, i, j - !!j, k),
                                 k * monomial(x, i, j, k - !!k), monomial(x, i, j, k)};
        for (int d = 0; d < 4; d++) {
            double sum = 0;
            for (int s = 0; s < basis->count; s++)
                sum += monomial(basis->sites[s].point, i, j, k) *
                       (d < 3 ? gradients[s][d] : values[s]);
            assert_near(sum, exact[d], 1e-13);
        }
    }
}

static void check_factors(const flm_basis *basis, const double x[3]) {
    double values[FLM_MAX_SITES], factors[3][4], slopes[3][4], gradients[FLM_MAX_SITES][3];
    flm_basis_tabulate(basis, 1, x, values, gradients[0]);
    for (int j = 0; j < 3; j++) flm_basis_line(basis->order, x[j], factors[j], slopes[j]);
    for (int s = 0, n = basis->order + 1; s < basis->count; s++) {
        const double others = factors[1][s / n % n] * factors[2][s / n / n];
        assert_near(values[basis->lexicographic[s]], factors[0][s % n] * others, 1e-14);
        assert_near(gradients[basis->lexicographic[s]][0], slopes[0][s % n] * others, 1e-13);
    }
}

TEST(bases_are_nodal_and_reproduce_polynomials) {
    static const int counts[FLM_SHAPE_COUNT][4] = {{2, 3, 4, 1},   {3, 6, 10, 1},  {4, 9, 16, 1},
                                                   {4, 10, 20, 1}, {8, 27, 64, 1}, {6, 18, 0, 1},
                                                   {5, 0, 0, 1}};
    uint64_t seed = 1;
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++)
        for (flm_element element = 0; element <= FLM_CONSTANT; element++) {
            const flm_basis *basis;
            if (!counts[shape][element]) {
                assert_fails(flm_basis_get(shape, element, &basis), FLM_ERROR_UNSUPPORTED, "order");
                continue;
            }
            assert_ok(flm_basis_get(shape, element, &basis));
            assert_int_equal(basis->count, counts[shape][element]);
            double x[3] = {0};
            for (int j = 0; j < basis->dimension; j++) x[j] = test_random(&seed) / 3;
            check_nodal(basis);
            check_polynomials(basis, x);
            if (basis->tensor) check_factors(basis, x);
        }
}

TEST(sites_come_in_the_documented_order) {
    const double thirds[10][2] = {{0, 0}, {3, 0}, {0, 3}, {1, 0}, {2, 0},
                                  {0, 1}, {1, 1}, {2, 1}, {0, 2}, {1, 2}};
    double points[FLM_MAX_SITES][3];
    int count;
    assert_ok(flm_element_sites(FLM_LAGRANGE_3, FLM_TRIANGLE, &count, points[0]));
    assert_int_equal(count, 10);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < 2; j++) assert_near(3 * points[i][j], thirds[i][j], 1e-15);
    assert_fails(flm_element_sites(7, FLM_LINE, &count, NULL), FLM_ERROR_ARGUMENT,
                 "not an element");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rules_are_exact_positive_and_inside),
                                       cmocka_unit_test(rules_of_low_degree_are_small),
                                       cmocka_unit_test(bases_are_nodal_and_reproduce_polynomials),
                                       cmocka_unit_test(sites_come_in_the_documented_order)};
    return test_run(tests);
}
