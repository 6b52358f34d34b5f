#include "tests/petsc/world.h"

int test_rank, test_ranks;

int test_run_on_ranks(const char *name, const struct CMUnitTest *tests, int count) {
    PetscCall(PetscInitializeNoArguments());
    MPI_Comm_rank(PETSC_COMM_WORLD, &test_rank);
    MPI_Comm_size(PETSC_COMM_WORLD, &test_ranks);
    if (test_rank && !freopen("/dev/null", "w", stdout)) return 1;
    const int failed = test_run_group(name, tests, count);
    PetscCall(PetscFinalize());
    return failed;
}

void test_check_petsc_failure(PetscErrorCode code, const char *part) {
    char *message;
    assert_petsc(PetscPopErrorHandler());
    assert_int_not_equal(code, 0);
    assert_petsc(PetscErrorMessage(code, NULL, (void *)&message));
    assert_contains(message, part);
}

flm_grid *test_part_of(flm_grid *whole) {
    flm_grid *part;
    assert_petsc(flm_petsc_grid_distribute(PETSC_COMM_WORLD, test_rank ? NULL : whole,
                                           FLM_PARTS_DISJOINT, &part));
    flm_grid_destroy(whole);
    return part;
}

void test_solve_directly(KSP ksp) {
    assert_petsc(PetscOptionsInsertString(NULL,
                                          "-direct_pc_type redundant -direct_redundant_pc_type lu "
                                          "-direct_redundant_pc_factor_shift_type inblocks "
                                          "-direct_redundant_pc_factor_shift_amount 1e-8 "
                                          "-direct_ksp_type richardson"));
    assert_petsc(KSPSetOptionsPrefix(ksp, "direct_"));
    assert_petsc(KSPSetFromOptions(ksp));
    assert_petsc(KSPSetConvergenceTest(ksp, KSPConvergedSkip, NULL, NULL));
    assert_petsc(KSPSetTolerances(ksp, 0, 0, PETSC_MAX_REAL, 4));
}
