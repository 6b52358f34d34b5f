/* From a problem's description to its objects, and from its solution to its number. */
#include "tests/reference/problems.h"
#include "tests/support/support.h"

flm_dofs *test_problem_dofs(const test_problem *problem, flm_grid *grid) {
    flm_dofs *dofs;
    assert_ok(flm_dofs_create(grid, NULL, &dofs));
    for (int f = 0; problem->fields[f].name; f++)
        assert_ok(flm_dofs_add_field(dofs, problem->fields[f].name, &problem->fields[f].field));
    return dofs;
}

flm_constraints *test_problem_constraints(const test_problem *problem, flm_dofs *dofs) {
    flm_constraints *constraints;
    assert_ok(flm_constraints_create(dofs, &constraints));
    for (const flm_dirichlet *c = problem->conditions; c->facets || c->nodes; c++)
        assert_ok(flm_constraints_add(constraints, c));
    return constraints;
}

flm_operator *test_problem_operator(const test_problem *problem, flm_context *context,
                                    flm_dofs *dofs, const flm_operator_options *options) {
    flm_operator *op;
    assert_ok(flm_operator_create(context, dofs, options, &op));
    for (const test_term *t = problem->terms;
         t->form.text || t->builtin || t->term.quadrature_degree; t++)
        assert_ok(t->form.text
                      ? flm_operator_add_form(op, &t->form, &t->term)
                      : flm_operator_add_builtin_sized(op, t->builtin, &t->term, sizeof t->term));
    return op;
}

double test_problem_share(const test_problem *problem, flm_dofs *dofs, int rank, const double *u) {
    flm_dofs_info info;
    assert_ok(flm_dofs_describe(dofs, &info));
    double(*x)[3] = flm_allocate(info.count, sizeof *x), share = 0;
    assert_ok(flm_dofs_coordinates(dofs, x[0]));
    for (int32_t i = 0; i < info.count; i++) {
        if (info.owners && info.owners[i] != rank) continue;
        assert_true(isfinite(u[i]));
        if (problem->measure == TEST_NORM) share += u[i] * u[i];
        if (problem->measure == TEST_LARGEST) share = fmax(share, fabs(u[i]));
        if (problem->measure == TEST_DIFFERENCE &&
            hypot(fabs(x[i][0]) - 2, hypot(x[i][1], x[i][2])) < 1e-9)
            share += x[i][0] > 0 ? u[i] : -u[i];
    }
    free(x);
    return share;
}

void test_problem_check(const test_problem *problem, double total) {
    const double found = problem->measure == TEST_NORM ? sqrt(total) : total;
    print_message("%s: %.16g\n", problem->name, found);
    assert_near(found, problem->expected, problem->tolerance);
}
