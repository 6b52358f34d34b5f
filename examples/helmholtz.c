/* -lap u + u = f on a square, with values prescribed on two sides and a flux on the other two. All
 * three are C expressions, made so that u is a sum of three Gaussians. */
#include "check.h"

#include <fulmen/fulmen.h>

static const char gaussians[] =
    "real along(const real *x, int i, int axis) {\n"
    "    return x[axis] - ((axis ? i == 0 : i == 2) ? 0.5 : -0.5);\n"
    "}\n"
    "real spread(const real *x, int i) {\n"
    "    return 64 * (pow(along(x, i, 0), 2) + pow(along(x, i, 1), 2));\n"
    "}\n"
    "real bump(const real *x, int i) { return exp(-spread(x, i)); }\n"
    "real source(const real *x, int i) { return (257 - 256 * spread(x, i)) * bump(x, i); }\n"
    "real flux(const real *x, const real *n, int i) {\n"
    "    return -128 * (along(x, i, 0) * n[0] + along(x, i, 1) * n[1]) * bump(x, i);\n"
    "}\n";

static bool is_right_or_top(const double x[3], void *unused) {
    (void)unused;
    return fmax(x[0], x[1]) > 0.999;
}

static flm_operator *create_operator(flm_context *context, flm_dofs *dofs) {
    flm_constraints *constraints;
    check(flm_constraints_create(dofs, &constraints));
    check(flm_constraints_add(constraints,
                              &(flm_dirichlet){.facets = "held",
                                               .expression = "bump(x, 0) + bump(x, 1) + bump(x, 2)",
                                               .function = gaussians}));
    flm_coefficient *source, *flux;
    flm_coefficient_options analytic = {.function = gaussians};
    analytic.expression = "source(x, 0) + source(x, 1) + source(x, 2)";
    check(flm_coefficient_create(context, dofs, &analytic, &source));
    analytic.expression = "flux(x, normal, 0) + flux(x, normal, 1) + flux(x, normal, 2)";
    check(flm_coefficient_create(context, dofs, &analytic, &flux));

    flm_operator *op;
    check(flm_operator_create(context, dofs, &(flm_operator_options){.constraints = constraints},
                              &op));
    check(flm_operator_add_diffusion(op, NULL));
    check(flm_operator_add_mass(op, NULL));
    check(flm_operator_add_source(op, &(flm_term){.coefficient = source, .quadrature_degree = 3}));
    /* Where the values are prescribed, the flux has no effect. */
    check(flm_operator_add_neumann(
        op, &(flm_term){.facets = "boundary", .coefficient = flux, .quadrature_degree = 3}));

    /* The operator keeps what it needs. */
    flm_coefficient_destroy(flux);
    flm_coefficient_destroy(source);
    flm_constraints_destroy(constraints);
    return op;
}

int main(void) {
    const int32_t boxes = getenv("FULMEN_TEST_SMALL") ? 20 : 150;
    flm_context *context;
    flm_grid *grid;
    flm_dofs *dofs;
    check(flm_context_create(NULL, &context));
    check(flm_grid_box(&(flm_box){.shape = FLM_QUADRILATERAL,
                                  .cells = {boxes, boxes},
                                  .corner = {-1, -1},
                                  .size = {2, 2}},
                       &grid));
    check(flm_grid_add_boundary(grid, "held", is_right_or_top, NULL));
    check(flm_dofs_create(grid, NULL, &dofs));
    check(flm_dofs_add_field(dofs, "u", NULL));
    flm_operator *op = create_operator(context, dofs);

    flm_matrix *matrix;
    flm_vector *load, *u;
    flm_solver *solver;
    check(flm_operator_create_matrix(op, &matrix));
    check(flm_operator_create_vector(op, &load));
    check(flm_operator_create_vector(op, &u));
    check(flm_operator_assemble(op, 0, matrix, load));
    check(flm_solver_create(matrix, NULL, &solver));
    check(flm_solver_solve(solver, load, u, NULL));

    static double values[151 * 151];
    double largest = 0;
    check(flm_vector_get(u, values));
    for (int i = 0; i < flm_vector_size(u); i++) largest = fmax(largest, values[i]);

    flm_solver_destroy(solver);
    flm_vector_destroy(u);
    flm_vector_destroy(load);
    flm_matrix_destroy(matrix);
    flm_operator_destroy(op);
    flm_dofs_destroy(dofs);
    flm_grid_destroy(grid);
    flm_context_destroy(context);
    return expect("max u", largest, boxes == 150 ? 0.9952772469054607 : 1.0627004021372541, 1e-8);
}
