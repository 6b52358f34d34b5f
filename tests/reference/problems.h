/* Finite-element problems with published answers, apart from any solver. The values are those that
 * the tutorials and tests of Ferrite.jl and Thunderbolt.jl assert. */
#ifndef FLM_TESTS_REFERENCE_PROBLEMS_H
#define FLM_TESTS_REFERENCE_PROBLEMS_H

#include <fulmen/operator.h>

/* A user's form if it has a text, else a built-in one. */
typedef struct {
    flm_builtin builtin;
    flm_form form;
    flm_term term;
} test_term;

typedef enum {
    TEST_NORM,      /* Euclidean, of all dofs */
    TEST_LARGEST,   /* in size */
    TEST_DIFFERENCE /* between the dofs at (2, 0, 0) and (-2, 0, 0) */
} test_measure;

/* Each list ends at its first entry of zeros. */
typedef struct {
    const char *name;
    flm_grid *(*create_grid)(void);
    struct {
        const char *name;
        flm_field field;
    } fields[3];
    flm_dirichlet conditions[3];
    test_term terms[6];
    /* A nonlinear problem is solved at t = 0, 1 and so on, to this norm of the residual, and its
     * history is committed after each. A linear one has no load steps. */
    int load_steps;
    double residual;
    bool indefinite;
    test_measure measure;
    double expected, tolerance;
} test_problem;

extern const test_problem test_heat, test_helmholtz, test_hyperelasticity, test_cook,
    test_plasticity, test_potential;

/* Setting a problem up. Between these calls, ranks can exchange what they must. */
flm_dofs *test_problem_dofs(const test_problem *problem, flm_grid *grid);
flm_constraints *test_problem_constraints(const test_problem *problem, flm_dofs *dofs);
flm_operator *test_problem_operator(const test_problem *problem, flm_context *context,
                                    flm_dofs *dofs, const flm_operator_options *options);

/* What the dofs that `rank` owns contribute to the measure. Ranks take the maximum of their shares
 * for TEST_LARGEST, and otherwise the sum. */
double test_problem_share(const test_problem *problem, flm_dofs *dofs, int rank, const double *u);
void test_problem_check(const test_problem *problem, double total);

/* A box of cells, with each node then moved by `map`. It keeps the box's facet sets. */
flm_grid *test_mapped_box(const flm_box *box, void (*map)(double x[3]));

/* [-2, 2]^3 in 16^3 boxes, with the cell and node sets "heart", which are [-1, 1]^3, and the node
 * set "ground" at the origin. */
flm_grid *test_torso(flm_shape shape);

#endif
