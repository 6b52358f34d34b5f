/* What the PETSc examples share. Each runs alone or under mpiexec, and takes PETSc's options. */
#ifndef FULMEN_EXAMPLES_PETSC_COMMON_H
#define FULMEN_EXAMPLES_PETSC_COMMON_H

#include <fulmen/petsc.h>

#define FlmCall(call) PetscCall(flm_petsc_check(call))

/* This rank's part of a box that the first rank makes. */
static inline PetscErrorCode distribute_box(const flm_box *box, flm_grid **part) {
    int rank;
    flm_grid *whole = NULL;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    if (rank == 0) FlmCall(flm_grid_box(box, &whole));
    PetscCall(flm_petsc_grid_distribute(PETSC_COMM_WORLD, whole, FLM_PARTS_DISJOINT, part));
    flm_grid_destroy(whole);
    return 0;
}

/* Prints a result, ends PETSc, and returns the exit status. */
static inline int finish(const char *name, double value, double expected, double tolerance) {
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s = %.12g (expected %.12g +- %.2g)\n", name, value,
                          expected, tolerance));
    PetscCall(PetscFinalize());
    return fabs(value - expected) <= tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
