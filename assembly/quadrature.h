/* Quadrature rules on the reference cells of mesh/shape.h. All weights are positive, and all points
 * are inside the cell. */
#ifndef FLM_ASSEMBLY_QUADRATURE_H
#define FLM_ASSEMBLY_QUADRATURE_H

#include "mesh/shape.h"
#include "src/core/error.h"

enum { FLM_MAX_QUADRATURE_DEGREE = 19, FLM_MAX_GAUSS_POINTS = FLM_MAX_QUADRATURE_DEGREE / 2 + 1 };

typedef struct {
    int count;
    double *points; /* three coordinates each */
    double *weights;
    /* On lines, quadrilaterals and hexahedra the rule is a product, with x running fastest, of the
     * ascending Gauss rule below. Elsewhere line_count is 0. */
    int line_count;
    double line_points[FLM_MAX_GAUSS_POINTS], line_weights[FLM_MAX_GAUSS_POINTS];
} flm_quadrature;

/* A rule that is exact for polynomials of a total degree, or on a product cell of that degree in
 * each factor. */
flm_status flm_quadrature_create(flm_shape shape, int degree, flm_quadrature *rule);

/* Accepts {0}. */
void flm_quadrature_free(flm_quadrature *rule);

#endif
