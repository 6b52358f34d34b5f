#include "tests/reference/convergence.h"

#include "tests/reference/direct.h"
#include "tests/reference/problems.h"
#include "tests/support/support.h"

/* Each text defines `exact`, which gives u and its gradient, and -lap u is FACTOR times u. */
static const char cosines[] =
    "#define FACTOR (DIMENSION * M_PI * M_PI / 4)\n"
    "real exact(const real *x, real *gradient) {\n"
    "    real c[3] = {1, 1, 1}, s[3] = {0, 0, 0};\n"
    "    for (int i = 0; i < DIMENSION; i++) {\n"
    "        c[i] = cos(M_PI / 2 * x[i]);\n"
    "        s[i] = -M_PI / 2 * sin(M_PI / 2 * x[i]);\n"
    "    }\n"
    "    for (int i = 0; i < 3; i++) gradient[i] = s[i] * c[(i + 1) % 3] * c[(i + 2) % 3];\n"
    "    return c[0] * c[1] * c[2];\n"
    "}\n";

/* A harmonic of degree 2, both on the sphere and on the great circle that lines are bent onto. */
static const char harmonic[] =
    "#define FACTOR (2 + 2 * DIMENSION)\n"
    "real exact(const real *x, real *gradient) {\n"
    "    const real w = 0.6 * x[1] + 0.8 * x[2], plain[3] = {w, 0.6 * x[0], 0.8 * x[0]};\n"
    "    for (int i = 0; i < 3; i++) gradient[i] = plain[i] - 2 * x[0] * w * x[i];\n"
    "    return x[0] * w;\n"
    "}\n";

static void bend(double x[3]) {
    const double longitude = 0.2 + 0.7 * x[0], latitude = 0.6 * x[1];
    const double w = cos(latitude) * sin(longitude), height = sin(latitude);
    x[0] = cos(latitude) * cos(longitude);
    x[1] = 0.6 * w - 0.8 * height;
    x[2] = 0.8 * w + 0.6 * height;
}

static const char poisson[] = "p->f0[0] = FACTOR * u;\n"
                              "for (int i = 0; i < 3; i++) p->g3[0][0][i][i] = 1;\n";
static const char projection[] = "p->f0[0] = u;\n"
                                 "p->g0[0][0] = 1;\n";
static const char robin[] = "p->f0[0] = u;\n"
                            "p->g0[0][0] = 1;\n"
                            "for (int i = 0; i < 3; i++) p->f0[0] += gradient[i] * p->normal[i];\n";
/* The time chooses between the two norms, which saves a kernel. */
static const char error[] =
    "p->integrand = (1 - p->t) * pow(p->u[0] - u, 2);\n"
    "for (int i = 0; i < 3; i++) p->integrand += p->t * pow(p->grad_u[0][i] - gradient[i], 2);\n";

static flm_form form_of(const char *solution, const char *body, unsigned blocks) {
    return (flm_form){.text = test_format("%svoid form(flm_point *p) {\nreal gradient[3];\n"
                                          "const real u = exact(p->x, gradient);\n%s}\n",
                                          solution, body),
                      .blocks = blocks,
                      .symmetric = true};
}

static test_problem describe(test_convergence study, int order, const char *solution) {
    test_problem problem = {
        .fields = {{"u", {.element = study.element}}},
        .terms = {{.form = order ? form_of(solution, poisson, FLM_F0 | FLM_G3)
                                 : form_of(solution, projection, FLM_F0 | FLM_G0),
                   .term.quadrature_degree = 2 * order + 1}}};
    if (study.robin)
        problem.terms[1] =
            (test_term){.form = form_of(solution, robin, FLM_F0 | FLM_G0),
                        .term = {.facets = "boundary", .quadrature_degree = 2 * order + 1}};
    else if (order)
        problem.conditions[0] = (flm_dirichlet){
            .facets = "boundary",
            .expression = study.on_sphere ? "x[0] * (0.6 * x[1] + 0.8 * x[2])" : NULL};
    return problem;
}

static void solve(flm_operator *op, flm_vector *u) {
    flm_matrix *matrix;
    flm_vector *load;
    assert_ok(flm_operator_create_matrix(op, &matrix));
    assert_ok(flm_operator_create_vector(op, &load));
    assert_ok(flm_operator_assemble(op, 0, matrix, load));
    if (flm_vector_size(u) < 5000) {
        test_solve_directly(matrix, load, u);
    } else {
        flm_solver *solver;
        assert_ok(flm_solver_create(matrix, NULL, &solver));
        assert_ok(flm_solver_solve(solver, load, u, NULL));
        flm_solver_destroy(solver);
    }
    flm_matrix_destroy(matrix);
    flm_vector_destroy(load);
}

/* The squares of the error in L2 and in H1. */
static void measure(test_convergence study, int order, int boxes, double errors[2]) {
    flm_grid *grid = test_sample_grid((test_sample){.type = study.type,
                                                    .mixed = study.mixed,
                                                    .boxes = boxes,
                                                    .distortion = 0.08,
                                                    .map = study.on_sphere ? bend : NULL});
    const char *solution = test_format("#define DIMENSION %d\n%s", grid->dimension,
                                       study.on_sphere ? harmonic : cosines);
    const test_problem problem = describe(study, order, solution);
    const test_problem norms = {.terms = {{.form = form_of(solution, error, FLM_INTEGRAND),
                                           .term.quadrature_degree = 2 * order + 2}}};
    flm_dofs *dofs = test_problem_dofs(&problem, grid);
    flm_constraints *constraints = test_problem_constraints(&problem, dofs);
    flm_operator *op = test_problem_operator(&problem, test_context(), dofs,
                                             &(flm_operator_options){.constraints = constraints});
    flm_operator *functional = test_problem_operator(&norms, test_context(), dofs, NULL);
    flm_vector *u;
    assert_ok(flm_operator_create_vector(op, &u));
    solve(op, u);
    for (int t = 0; t < 2; t++) assert_ok(flm_operator_integrate(functional, t, u, &errors[t]));
    flm_vector_destroy(u);
    flm_operator_destroy(functional);
    flm_operator_destroy(op);
    flm_constraints_destroy(constraints);
    flm_dofs_destroy(dofs);
    flm_grid_destroy(grid);
}

void test_check_convergence(test_convergence study) {
    const int order = study.element == FLM_CONSTANT ? 0 : (int)study.element + 1;
    double coarse[2], fine[2];
    measure(study, order, study.boxes, coarse);
    measure(study, order, 2 * study.boxes, fine);
    const double l2 = log2(coarse[0] / fine[0]) / 2, h1 = log2(coarse[1] / fine[1]) / 2;
    print_message("%s%s%s, order %d: L2 rate %.3f, H1 rate %.3f\n", flm_cell_types[study.type].name,
                  study.mixed ? " and others" : "", study.on_sphere ? " on a sphere" : "", order,
                  l2, h1);
    assert_near(l2, order + 1, 0.1);
    assert_near(h1, order, 0.1);
}
