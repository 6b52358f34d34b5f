/* The twisted cube of twisted_cube.h, by SNES and multigrid that knows the rigid-body motions. */
#include "common.h"
#include "twisted_cube.h"

static PetscErrorCode solve(flm_petsc_link *link, flm_operator *op, PetscReal *norm) {
    flm_matrix *matrix;
    Mat jacobian;
    Vec u;
    FlmCall(flm_operator_create_matrix(op, &matrix));
    PetscCall(flm_petsc_matrix_create(link, matrix, &jacobian));
    PetscCall(flm_petsc_matrix_set_rigid_body(link, "u", jacobian));
    PetscCall(MatCreateVecs(jacobian, &u, NULL));
    flm_matrix_destroy(matrix);

    SNES snes;
    KSP ksp;
    PC pc;
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(flm_petsc_snes_set_operator(snes, link, op, 0, jacobian));
    PetscCall(SNESGetKSP(snes, &ksp));
    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PCSetType(pc, PCGAMG));
    PetscCall(SNESSetTolerances(snes, 1e-8, 0, 0, 20, 100));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(SNESSolve(snes, NULL, u));
    PetscCall(VecNorm(u, NORM_2, norm));
    PetscCall(SNESDestroy(&snes));
    PetscCall(MatDestroy(&jacobian));
    return VecDestroy(&u);
}

int main(int argc, char **argv) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    flm_context *context;
    flm_grid *grid;
    flm_dofs *dofs;
    flm_constraints *constraints;
    flm_petsc_link *link;
    PetscReal norm = 0;
    PetscCall(flm_petsc_context_create(PETSC_COMM_WORLD, NULL, &context));
    PetscCall(distribute_box(&(flm_box){.shape = FLM_TETRAHEDRON, .cells = {10, 10, 10}}, &grid));
    FlmCall(flm_dofs_create(grid, NULL, &dofs));
    FlmCall(flm_dofs_add_field(dofs, "u", &(flm_field){.components = 3}));
    constraints = hold_cube(dofs);
    PetscCall(flm_petsc_link_create(PETSC_COMM_WORLD, dofs,
                                    &(flm_petsc_link_options){.constraints = constraints}, &link));
    flm_operator *op = load_cube(context, dofs, constraints);
    PetscCall(solve(link, op, &norm));

    flm_operator_destroy(op);
    flm_petsc_link_destroy(link);
    flm_constraints_destroy(constraints);
    flm_dofs_destroy(dofs);
    flm_grid_destroy(grid);
    flm_context_destroy(context);
    return finish("|u|", norm, 4.761404305083876, 1e-7);
}
