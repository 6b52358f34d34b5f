/* The published finite-element problems, through KSP and SNES. */
#include "tests/petsc/world.h"
#include "tests/reference/problems.h"

static void solve_linear(flm_petsc_link *link, flm_operator *op, Mat mat, Vec u) {
    KSP ksp;
    Vec rhs;
    assert_petsc(VecDuplicate(u, &rhs));
    assert_petsc(flm_petsc_assemble(link, op, 0, mat, rhs));
    assert_petsc(KSPCreate(PETSC_COMM_WORLD, &ksp));
    assert_petsc(KSPSetOperators(ksp, mat, mat));
    test_solve_directly(ksp);
    assert_petsc(KSPSolve(ksp, rhs, u));
    assert_petsc(KSPDestroy(&ksp));
    assert_petsc(VecDestroy(&rhs));
}

static void solve_nonlinear(const test_problem *problem, flm_petsc_link *link, flm_operator *op,
                            Mat mat, Vec u) {
    SNES snes;
    KSP ksp;
    SNESLineSearch search;
    assert_petsc(SNESCreate(PETSC_COMM_WORLD, &snes));
    assert_petsc(SNESGetKSP(snes, &ksp));
    test_solve_directly(ksp);
    assert_petsc(SNESGetLineSearch(snes, &search));
    assert_petsc(SNESLineSearchSetType(search, "basic"));
    assert_petsc(SNESSetTolerances(snes, problem->residual, 0, 0, 20, 100));
    assert_petsc(SNESSetErrorIfNotConverged(snes, PETSC_TRUE));
    for (int step = 0; step < problem->load_steps; step++) {
        assert_petsc(flm_petsc_snes_set_operator(snes, link, op, step, mat));
        assert_petsc(SNESSolve(snes, NULL, u));
        assert_ok(flm_operator_commit(op));
    }
    assert_petsc(SNESDestroy(&snes));
}

static void check(const test_problem *problem) {
    flm_grid *grid = test_part_of(problem->create_grid());
    flm_dofs *dofs = test_problem_dofs(problem, grid);
    flm_constraints *constraints = test_problem_constraints(problem, dofs);
    flm_petsc_link *link;
    assert_petsc(flm_petsc_link_create(
        PETSC_COMM_WORLD, dofs, &(flm_petsc_link_options){.constraints = constraints}, &link));
    flm_operator *op = test_problem_operator(problem, test_context(), dofs,
                                             &(flm_operator_options){.constraints = constraints});
    flm_matrix *matrix;
    flm_vector *local;
    Mat mat;
    Vec u;
    assert_ok(flm_operator_create_matrix(op, &matrix));
    assert_ok(flm_operator_create_vector(op, &local));
    assert_petsc(flm_petsc_matrix_create(link, matrix, &mat));
    assert_petsc(flm_petsc_link_create_vec(link, &u));
    if (problem->load_steps)
        solve_nonlinear(problem, link, op, mat, u);
    else
        solve_linear(link, op, mat, u);

    double *values = flm_allocate(flm_vector_size(local), sizeof *values);
    assert_petsc(flm_petsc_global_to_local(link, u, local));
    assert_ok(flm_vector_get(local, values));
    double total = test_problem_share(problem, dofs, test_rank, values);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE,
                  problem->measure == TEST_LARGEST ? MPI_MAX : MPI_SUM, PETSC_COMM_WORLD);
    test_problem_check(problem, total);

    free(values);
    flm_vector_destroy(local);
    flm_matrix_destroy(matrix);
    flm_operator_destroy(op);
    flm_petsc_link_destroy(link);
    flm_constraints_destroy(constraints);
    flm_dofs_destroy(dofs);
    flm_grid_destroy(grid);
    assert_petsc(MatDestroy(&mat));
    assert_petsc(VecDestroy(&u));
}

TEST(heat) { check(&test_heat); }

TEST(the_larger_problems) {
    if (test_small()) skip();
    const test_problem *const problems[] = {&test_helmholtz, &test_hyperelasticity, &test_cook,
                                            &test_plasticity, &test_potential};
    for (int i = 0; i < FLM_LENGTH(problems); i++) check(problems[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(heat),
                                       cmocka_unit_test(the_larger_problems)};
    return test_run_world(tests);
}
