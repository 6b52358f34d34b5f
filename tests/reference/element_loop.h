/* The textbook loop over cells and quadrature points, into a dense matrix on the host. It shares
 * the bases and the quadrature rules with the library's kernels, and nothing else. */
#ifndef FLM_TESTS_REFERENCE_ELEMENT_LOOP_H
#define FLM_TESTS_REFERENCE_ELEMENT_LOOP_H

#include <fulmen/operator.h>

enum { TEST_COMPONENTS = 4 };

/* As a form's argument, with the components of all fields in turn. */
typedef struct {
    int32_t cell;
    double x[3], t, normal[3], u[TEST_COMPONENTS], grad_u[TEST_COMPONENTS][3];
    double f0[TEST_COMPONENTS], f1[TEST_COMPONENTS][3];
    double g0[TEST_COMPONENTS][TEST_COMPONENTS], g1[TEST_COMPONENTS][TEST_COMPONENTS][3];
    double g2[TEST_COMPONENTS][TEST_COMPONENTS][3], g3[TEST_COMPONENTS][TEST_COMPONENTS][3][3];
} test_point;

typedef struct {
    flm_dofs *dofs;
    int32_t size;
    double t;
    double *state, *matrix, *vector; /* at first zeros; the matrix row by row */
} test_system;

test_system test_system_create(flm_dofs *dofs, double t);
void test_system_free(test_system *system);

/* Adds an integral over the term's cells or facets, with its quadrature degree. */
void test_system_add(test_system *system, void (*form)(test_point *p), const flm_term *term);

/* These compare to rounding, in the precision of what is given and relative to the largest entry.
 */
void test_assert_values(flm_precision precision, int64_t count, const double *found,
                        const double *expected);
void test_assert_matrix(const flm_matrix *matrix, const test_system *system);
void test_assert_vector(const flm_vector *vector, const double *expected);

#endif
