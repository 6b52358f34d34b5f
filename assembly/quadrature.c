#include "assembly/quadrature.h"

#include "src/core/memory.h"

#include <math.h>
#include <string.h>

/* The points of a symmetric rule on a simplex whose barycentric coordinates are the permutations of
 * one pattern. `values` are those of a, b and so on; that of the last letter makes the sum 1. */
typedef struct {
    int dimension, degree;
    const char *pattern;
    double weight; /* of each point, as a share of the cell */
    double values[2];
} orbit;

/* The rules of Dunavant (1985) on triangles and, on tetrahedra, of Witherden and Vincent (2015,
 * degree 3), Walkington (2000, degree 5) and Keast (1986, degree 6), refined by Newton's method. */
static const orbit orbits[] = {
    {2, 1, "aaa", 1.0, {0}},
    {2, 2, "aab", 0.3333333333333333, {0.16666666666666666}},
    {2, 4, "aab", 0.22338158967801147, {0.4459484909159649}},
    {2, 4, "aab", 0.10995174365532187, {0.09157621350977074}},
    {2, 5, "aaa", 0.225, {0}},
    {2, 5, "aab", 0.1323941527885062, {0.4701420641051151}},
    {2, 5, "aab", 0.12593918054482714, {0.10128650732345634}},
    {2, 6, "aab", 0.11678627572637937, {0.24928674517091043}},
    {2, 6, "aab", 0.05084490637020682, {0.06308901449150223}},
    {2, 6, "abc", 0.08285107561837357, {0.053145049844816945, 0.3103524510337844}},
    {2, 8, "aaa", 0.14431560767778717, {0}},
    {2, 8, "aab", 0.09509163426728462, {0.4592925882927232}},
    {2, 8, "aab", 0.10321737053471824, {0.1705693077517602}},
    {2, 8, "aab", 0.03245849762319808, {0.05054722831703098}},
    {2, 8, "abc", 0.027230314174434993, {0.008394777409957605, 0.2631128296346381}},
    {3, 1, "aaaa", 1.0, {0}},
    {3, 2, "aaab", 0.25, {0.1381966011250105}},
    {3, 3, "aaab", 0.1362178425370874, {0.3281633025163817}},
    {3, 3, "aaab", 0.1137821574629126, {0.10804724989842858}},
    {3, 5, "aaab", 0.11268792571801585, {0.3108859192633006}},
    {3, 5, "aaab", 0.07349304311636196, {0.09273525031089122}},
    {3, 5, "aabb", 0.042546020777081466, {0.04550370412564965}},
    {3, 6, "aaab", 0.039922750258167494, {0.21460287125915203}},
    {3, 6, "aaab", 0.010077211055320643, {0.04067395853461135}},
    {3, 6, "aaab", 0.055357181543654724, {0.3223378901422755}},
    {3, 6, "aabc", 0.048214285714285716, {0.06366100187501753, 0.2696723314583158}},
};

enum { MAX_SYMMETRIC_POINTS = 24 };

static flm_status reserve(flm_quadrature *rule, int count) {
    FLM_TRY(FLM_NEW(rule->points, 3 * count));
    return FLM_NEW(rule->weights, count);
}

static void add_point(flm_quadrature *rule, const double point[3], double weight) {
    memcpy(rule->points + 3 * rule->count, point, 3 * sizeof *point);
    rule->weights[rule->count++] = weight;
}

/* Gives each letter that is left to the next coordinate in turn. */
static void add_permutations(flm_quadrature *rule, int dimension, const double *values, int *left,
                             int axis, double point[3], double weight) {
    if (axis == dimension) {
        add_point(rule, point, weight);
        return;
    }
    for (int letter = 0; letter < 3; letter++) {
        if (!left[letter]) continue;
        left[letter]--;
        point[axis] = values[letter];
        add_permutations(rule, dimension, values, left, axis + 1, point, weight);
        left[letter]++;
    }
}

static void add_orbit(flm_quadrature *rule, const orbit *o) {
    int counts[3] = {0};
    for (const char *letter = o->pattern; *letter; letter++) counts[*letter - 'a']++;
    const int last = o->pattern[o->dimension] - 'a';
    double values[3] = {o->values[0], o->values[1]}, rest = 1, point[3] = {0};
    for (int letter = 0; letter < last; letter++) rest -= counts[letter] * values[letter];
    values[last] = rest / counts[last];
    add_permutations(rule, o->dimension, values, counts, 0, point,
                     o->weight / (o->dimension == 2 ? 2 : 6));
}

/* The first orbit of the smallest symmetric rule that will do, or NULL. */
static const orbit *find_symmetric(int dimension, int degree) {
    for (int i = 0; i < FLM_LENGTH(orbits); i++)
        if (orbits[i].dimension == dimension && orbits[i].degree >= degree) return &orbits[i];
    return NULL;
}

static flm_status create_symmetric(const orbit *first, flm_quadrature *rule) {
    FLM_TRY(reserve(rule, MAX_SYMMETRIC_POINTS));
    for (const orbit *o = first; o < orbits + FLM_LENGTH(orbits) && o->degree == first->degree; o++)
        add_orbit(rule, o);
    return FLM_OK;
}

/* The Jacobi polynomial with the exponents (alpha, 0) and its derivative, inside (-1, 1). */
static double jacobi(int n, int alpha, double t, double *derivative) {
    double before = 1, value = (alpha + (alpha + 2) * t) / 2;
    for (int k = 2; k <= n; k++) {
        const double s = 2 * k + alpha;
        const double next = ((s - 1) * (s * (s - 2) * t + alpha * alpha) * value -
                             2 * (k + alpha - 1) * (k - 1) * s * before) /
                            (2 * k * (k + alpha) * (s - 2));
        before = value;
        value = next;
    }
    const double s = 2 * n + alpha;
    *derivative = n * ((alpha - s * t) * value + 2 * (n + alpha) * before) / (s * (1 - t * t));
    return value;
}

/* Gauss's rule on [0, 1] for the weight (1 - x)^alpha, by Newton's method with deflation. */
static void gauss_jacobi(int n, int alpha, double *points, double *weights) {
    double roots[FLM_MAX_GAUSS_POINTS];
    for (int i = 0; i < n; i++) {
        double t = -cos(M_PI * (2 * i + 1) / (2 * n)), derivative;
        if (i) t = (t + roots[i - 1]) / 2;
        for (int iteration = 0; iteration < 20; iteration++) {
            const double value = jacobi(n, alpha, t, &derivative);
            double deflation = 0;
            for (int j = 0; j < i; j++) deflation += 1 / (t - roots[j]);
            t -= value / (derivative - deflation * value);
        }
        roots[i] = t;
        points[i] = (1 + t) / 2;
        weights[i] = 1 / ((1 - t * t) * derivative * derivative);
    }
}

/* A product of Gauss rules on a cube that is collapsed onto the shape. */
static flm_status create_product(flm_shape shape, int degree, flm_quadrature *rule) {
    /* Along these axes the cell narrows, and this many lower ones shrink with it. */
    const int narrowing[3] = {0, shape == FLM_TRIANGLE || shape == FLM_TETRAHEDRON,
                              shape == FLM_TETRAHEDRON || shape == FLM_PYRAMID ? 2 : 0};
    const int n = degree / 2 + 1, dimension = flm_shapes[shape].dimension;
    double points[3][FLM_MAX_GAUSS_POINTS], weights[3][FLM_MAX_GAUSS_POINTS];
    int count = 1;
    for (int axis = 0; axis < dimension; axis++, count *= n)
        gauss_jacobi(n, narrowing[axis], points[axis], weights[axis]);
    FLM_TRY(reserve(rule, count));
    for (int q = 0; q < count; q++) {
        double point[3] = {0}, weight = 1;
        for (int axis = 0, rest = q; axis < dimension; axis++, rest /= n) {
            point[axis] = points[axis][rest % n];
            weight *= weights[axis][rest % n];
            for (int lower = 0; lower < narrowing[axis]; lower++) point[lower] *= 1 - point[axis];
        }
        add_point(rule, point, weight);
    }
    if (!narrowing[1] && !narrowing[2]) {
        rule->line_count = n;
        gauss_jacobi(n, 0, rule->line_points, rule->line_weights);
    }
    return FLM_OK;
}

static flm_status create_wedge(int degree, flm_quadrature *rule) {
    const int n = degree / 2 + 1;
    double heights[FLM_MAX_GAUSS_POINTS], weights[FLM_MAX_GAUSS_POINTS];
    gauss_jacobi(n, 0, heights, weights);
    flm_quadrature base;
    FLM_TRY(flm_quadrature_create(FLM_TRIANGLE, degree, &base));
    const flm_status status = reserve(rule, n * base.count);
    for (int k = 0; k < n && !status; k++)
        for (int q = 0; q < base.count; q++)
            add_point(rule, (double[3]){base.points[3 * q], base.points[3 * q + 1], heights[k]},
                      base.weights[q] * weights[k]);
    flm_quadrature_free(&base);
    return status;
}

flm_status flm_quadrature_create(flm_shape shape, int degree, flm_quadrature *rule) {
    *rule = (flm_quadrature){0};
    if (degree < 0 || degree > FLM_MAX_QUADRATURE_DEGREE)
        return flm_fail(degree < 0 ? FLM_ERROR_ARGUMENT : FLM_ERROR_LIMIT,
                        "there is no quadrature rule of degree %d; they go from 0 to %d", degree,
                        FLM_MAX_QUADRATURE_DEGREE);
    const bool simplex = shape == FLM_TRIANGLE || shape == FLM_TETRAHEDRON;
    const orbit *symmetric = simplex ? find_symmetric(flm_shapes[shape].dimension, degree) : NULL;
    const flm_status status = symmetric            ? create_symmetric(symmetric, rule)
                              : shape == FLM_WEDGE ? create_wedge(degree, rule)
                                                   : create_product(shape, degree, rule);
    if (status) flm_quadrature_free(rule);
    return status;
}

void flm_quadrature_free(flm_quadrature *rule) {
    free(rule->points);
    free(rule->weights);
    *rule = (flm_quadrature){0};
}
