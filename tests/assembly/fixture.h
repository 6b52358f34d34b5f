/* An operator with its grid, dofs, matrix and vector. */
#ifndef FLM_TESTS_ASSEMBLY_FIXTURE_H
#define FLM_TESTS_ASSEMBLY_FIXTURE_H

#include "tests/support/support.h"

typedef struct {
    flm_context *context;
    flm_grid *grid;
    flm_dofs *dofs;
    flm_operator *op;
    flm_matrix *matrix;
    flm_vector *vector;
} fixture;

/* The unit square or cube, with `boxes` along each axis. */
flm_grid *unit_grid(flm_shape shape, int boxes);

/* Takes over the grid. The field is called "u". */
fixture fixture_create(flm_context *context, flm_grid *grid, flm_field field,
                       flm_operator_options options);
void fixture_destroy(fixture *f);

/* The sum of all entries. */
double vector_sum(const flm_vector *vector);
double matrix_sum(const flm_matrix *matrix);

#endif
