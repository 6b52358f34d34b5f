/* What the tests that run on every rank of PETSC_COMM_WORLD share. */
#ifndef FLM_TESTS_PETSC_WORLD_H
#define FLM_TESTS_PETSC_WORLD_H

#include "tests/support/support.h"

#include <fulmen/petsc.h>

#define assert_petsc(call) assert_int_equal(call, 0)
#define assert_petsc_fails(call, part)                                                             \
    do {                                                                                           \
        assert_petsc(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));                        \
        test_check_petsc_failure(call, part);                                                      \
    } while (0)
void test_check_petsc_failure(PetscErrorCode code, const char *part);

extern int test_rank, test_ranks;

#define test_run_world(tests) test_run_on_ranks(__FILE__, tests, FLM_LENGTH(tests))
int test_run_on_ranks(const char *name, const struct CMUnitTest *tests, int count);

/* This rank's part of a grid that every rank has made, and which it destroys. */
flm_grid *test_part_of(flm_grid *whole);

/* LU on every rank, with iterative refinement, which makes up for shifting zeros off the diagonal.
 */
void test_solve_directly(KSP ksp);

#endif
