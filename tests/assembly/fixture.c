#include "tests/assembly/fixture.h"

#include "mesh/shape.h"

flm_grid *unit_grid(flm_shape shape, int boxes) {
    flm_box box = {.shape = shape};
    for (int i = 0; i < flm_shapes[shape].dimension; i++) box.cells[i] = boxes;
    flm_grid *grid;
    assert_ok(flm_grid_box(&box, &grid));
    return grid;
}

fixture fixture_create(flm_context *context, flm_grid *grid, flm_field field,
                       flm_operator_options options) {
    fixture f = {.context = context, .grid = grid};
    assert_ok(flm_dofs_create(grid, NULL, &f.dofs));
    assert_ok(flm_dofs_add_field(f.dofs, "u", &field));
    assert_ok(flm_operator_create(context, f.dofs, &options, &f.op));
    assert_ok(flm_operator_create_matrix(f.op, &f.matrix));
    assert_ok(flm_operator_create_vector(f.op, &f.vector));
    return f;
}

void fixture_destroy(fixture *f) {
    flm_grid_destroy(f->grid);
    flm_dofs_destroy(f->dofs);
    flm_operator_destroy(f->op);
    flm_matrix_destroy(f->matrix);
    flm_vector_destroy(f->vector);
}

static double sum_and_free(double *values, int32_t count) {
    double sum = 0;
    for (int32_t i = 0; i < count; i++) sum += values[i];
    free(values);
    return sum;
}

double vector_sum(const flm_vector *vector) {
    double *values = flm_allocate(flm_vector_size(vector), sizeof *values);
    assert_ok(flm_vector_get(vector, values));
    return sum_and_free(values, flm_vector_size(vector));
}

double matrix_sum(const flm_matrix *matrix) {
    flm_csr csr;
    flm_matrix_csr(matrix, &csr);
    double *values = flm_allocate(csr.nonzeros, sizeof *values);
    assert_ok(flm_matrix_get(matrix, values));
    return sum_and_free(values, csr.nonzeros);
}
