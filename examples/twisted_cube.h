/* A neo-Hookean cube that is twisted at one end: its material, constraints and loads. */
#ifndef FULMEN_EXAMPLES_TWISTED_CUBE_H
#define FULMEN_EXAMPLES_TWISTED_CUBE_H

#include "check.h"

#include <fulmen/operator.h>

/* The energy is mu/2 (tr C - 3 - 2 ln J) + lambda/2 (J - 1)^2. f1 is its derivative by the
 * deformation gradient F, and g3 the derivative of that. H holds the cofactors of F. */
static const char neo_hooke[] =
    "void form(flm_point *p) {\n"
    "    const real E = p->a[0], nu = p->a[1];\n"
    "    const real mu = E / (2 + 2 * nu), lambda = 2 * mu * nu / (1 - 2 * nu);\n"
    "    real F[3][3], H[3][3], J = 0;\n"
    "    for (int k = 0; k < 9; k++) F[k / 3][k % 3] = (k % 4 == 0) + p->grad_u[k / 3][k % 3];\n"
    "    for (int c = 0; c < 3; c++) {\n"
    "        const real *a = F[(c + 1) % 3], *b = F[(c + 2) % 3];\n"
    "        H[c][0] = a[1] * b[2] - a[2] * b[1];\n"
    "        H[c][1] = a[2] * b[0] - a[0] * b[2];\n"
    "        H[c][2] = a[0] * b[1] - a[1] * b[0];\n"
    "        J += F[c][0] * H[c][0];\n"
    "    }\n"
    "    const real s = lambda * (J - 1) - mu / J;\n"
    "    for (int k = 0; k < 81; k++) {\n"
    "        const int c = k / 27, d = k / 9 % 3, i = k / 3 % 3, j = k % 3;\n"
    "        p->f1[c][i] = mu * F[c][i] + s * H[c][i];\n"
    "        p->g3[c][d][i][j] = mu * (c == d && i == j) - s / J * H[c][j] * H[d][i] +\n"
    "                            lambda * (2 - 1 / J) * H[c][i] * H[d][j];\n"
    "    }\n"
    "}\n";

/* Half way to a turn of 60 degrees about the cube's axis. */
static const char twist[] =
    "void function(const flm_place *p, real *u) {\n"
    "    const real y = p->x[1] - 0.5, z = p->x[2] - 0.5, angle = M_PI / 3;\n"
    "    u[1] = (y * cos(angle) - z * sin(angle) - y) / 2;\n"
    "    u[2] = (y * sin(angle) + z * cos(angle) - z) / 2;\n"
    "}\n";

static inline flm_constraints *hold_cube(flm_dofs *dofs) {
    flm_constraints *constraints;
    check(flm_constraints_create(dofs, &constraints));
    check(flm_constraints_add(constraints, &(flm_dirichlet){.facets = "xmin", .function = twist}));
    check(flm_constraints_add(constraints, &(flm_dirichlet){.facets = "xmax"}));
    return constraints;
}

static inline flm_operator *load_cube(flm_context *context, flm_dofs *dofs,
                                      flm_constraints *constraints) {
    flm_operator *op;
    check(flm_operator_create(context, dofs, &(flm_operator_options){.constraints = constraints},
                              &op));
    const flm_form material = {
        .text = neo_hooke, .blocks = FLM_F1 | FLM_G3, .symmetric = true, .nonlinear = true};
    check(flm_operator_add_form(op, &material,
                                &(flm_term){.expression = "10, 0.3", .quadrature_degree = 1}));
    check(flm_operator_add_source(op,
                                  &(flm_term){.expression = "0, -0.5, 0", .quadrature_degree = 1}));
    check(flm_operator_add_neumann(
        op, &(flm_term){.facets = "boundary",
                        .expression = "normal[0] / 10, normal[1] / 10, normal[2] / 10"}));
    return op;
}

#endif
