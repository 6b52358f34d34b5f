/* -lap u = 1 on a square with u = 0 around it, by conjugate gradients and algebraic multigrid. */
#include "common.h"

int main(int argc, char **argv) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    flm_context *context;
    flm_grid *grid;
    flm_dofs *dofs;
    flm_constraints *constraints;
    flm_petsc_link *link;
    PetscCall(flm_petsc_context_create(PETSC_COMM_WORLD, NULL, &context));
    PetscCall(distribute_box(&(flm_box){FLM_QUADRILATERAL, {20, 20}, {-1, -1}, {2, 2}}, &grid));
    FlmCall(flm_dofs_create(grid, NULL, &dofs));
    FlmCall(flm_dofs_add_field(dofs, "u", NULL));
    FlmCall(flm_constraints_create(dofs, &constraints));
    FlmCall(flm_constraints_add(constraints, &(flm_dirichlet){.facets = "boundary"}));
    PetscCall(flm_petsc_link_create(PETSC_COMM_WORLD, dofs,
                                    &(flm_petsc_link_options){.constraints = constraints}, &link));

    flm_operator *op;
    flm_matrix *matrix;
    Mat A;
    Vec u, b;
    FlmCall(flm_operator_create(context, dofs, &(flm_operator_options){.constraints = constraints},
                                &op));
    FlmCall(flm_operator_add_diffusion(op, NULL));
    FlmCall(flm_operator_add_source(op, NULL));
    FlmCall(flm_operator_create_matrix(op, &matrix));
    PetscCall(flm_petsc_matrix_create(link, matrix, &A));
    PetscCall(MatCreateVecs(A, &u, &b));
    PetscCall(flm_petsc_assemble(link, op, 0, A, b));

    KSP ksp;
    PC pc;
    PetscReal norm;
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetType(ksp, KSPCG));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PCGAMG));
    PetscCall(KSPSetTolerances(ksp, 1e-12, 0, PETSC_MAX_REAL, 100));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, b, u));
    PetscCall(VecNorm(u, NORM_2, &norm));

    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&A));
    PetscCall(VecDestroy(&u));
    PetscCall(VecDestroy(&b));
    flm_matrix_destroy(matrix);
    flm_operator_destroy(op);
    flm_petsc_link_destroy(link);
    flm_constraints_destroy(constraints);
    flm_dofs_destroy(dofs);
    flm_grid_destroy(grid);
    flm_context_destroy(context);
    return finish("|u|", norm, 3.307743912641305, 1e-9);
}
