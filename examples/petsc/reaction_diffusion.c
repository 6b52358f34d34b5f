/* A population with an Allee effect invades a strip: u_t = lap u + u (1 - u) (u - a).
 * An ensemble takes the reaction, with a trajectory for each row, and a KSP the diffusion. The
 * ensemble's state is the Vec. The front's speed is known: (1 - 2 a) / sqrt(2). */
#include "common.h"

static const char allee[] = "void rates(const flm_rates *f) {\n"
                            "    f->du[0] = f->u[0] * (1 - f->u[0]) * (f->u[0] - 0.25);\n"
                            "}\n";
static const double step = 0.25;
enum { STEPS = 40, SETTLED = 24 }; /* by then the front has its shape */

/* The matrix of mass + weight * diffusion. */
static PetscErrorCode create_mat(flm_petsc_link *link, flm_operator *op, double weight, Mat *mat) {
    flm_matrix *matrix;
    FlmCall(flm_operator_scale(op, 1, weight));
    FlmCall(flm_operator_create_matrix(op, &matrix));
    PetscCall(flm_petsc_matrix_create(link, matrix, mat));
    flm_matrix_destroy(matrix);
    return flm_petsc_assemble(link, op, 0, *mat, NULL);
}

/* Solves A u = b, with u the ensemble's state; first b = B u, if there is a B. Gives the sum of
 * that b, which is the population. */
static PetscErrorCode diffuse(KSP ksp, Mat B, Vec b, flm_vector *state, double *population) {
    Vec u;
    PetscCall(flm_petsc_get_vec(PETSC_COMM_WORLD, state, &u));
    if (B) PetscCall(MatMult(B, u, b));
    PetscCall(KSPSolve(ksp, b, u));
    PetscCall(VecSum(b, population));
    return flm_petsc_restore_vec(state, &u);
}

static PetscErrorCode invade(flm_context *context, flm_petsc_link *link, flm_operator *op,
                             double *speed) {
    Mat A, B; /* Crank-Nicolson */
    Vec b;
    KSP ksp;
    PetscInt rows;
    PetscCall(create_mat(link, op, step / 2, &A));
    PetscCall(create_mat(link, op, -step / 2, &B));
    PetscCall(MatCreateVecs(A, NULL, &b));
    PetscCall(VecGetLocalSize(b, &rows));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, A, A));
    PetscCall(KSPSetTolerances(ksp, 1e-10, 0, PETSC_MAX_REAL, 100));
    PetscCall(KSPSetFromOptions(ksp));

    flm_ensemble *reaction;
    flm_vector *state;
    FlmCall(flm_ensemble_create(
        context, &(flm_ensemble_options){.trajectories = rows, .text = allee, .states = 1},
        &reaction));
    FlmCall(flm_ensemble_component(reaction, 0, &state));
    double before, after = 0;
    PetscCall(flm_petsc_assemble(link, op, 0, NULL, b));
    PetscCall(diffuse(ksp, NULL, b, state, &before));
    for (int i = 0; i < 2 * STEPS; i++) { /* Strang's splitting */
        FlmCall(flm_ensemble_solve(
            reaction, &(flm_solve_options){.method = FLM_RK4, .end = step / 2, .step = step / 2}));
        if (i % 2 == 0) PetscCall(diffuse(ksp, B, b, state, &after));
        if (i == 2 * SETTLED) before = after;
    }
    *speed = (after - before) / ((STEPS - 1 - SETTLED) * step);

    flm_vector_destroy(state);
    flm_ensemble_destroy(reaction);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&A));
    PetscCall(MatDestroy(&B));
    return VecDestroy(&b);
}

int main(int argc, char **argv) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    flm_context *context;
    flm_grid *grid;
    flm_dofs *dofs;
    flm_petsc_link *link;
    flm_operator *op;
    double speed = 0;
    PetscCall(flm_petsc_context_create(PETSC_COMM_WORLD, NULL, &context));
    PetscCall(distribute_box(&(flm_box){FLM_QUADRILATERAL, {120, 4}, {-15, 0}, {30, 1}}, &grid));
    FlmCall(flm_dofs_create(grid, NULL, &dofs));
    FlmCall(flm_dofs_add_field(dofs, "u", NULL));
    PetscCall(flm_petsc_link_create(PETSC_COMM_WORLD, dofs, NULL, &link));
    FlmCall(flm_operator_create(context, dofs, NULL, &op));
    FlmCall(flm_operator_add_mass(op, NULL));
    FlmCall(flm_operator_add_diffusion(op, NULL));
    /* The load gives the first state: the front. */
    FlmCall(
        flm_operator_add_source(op, &(flm_term){.expression = "1 / (1 + exp(x[0] / sqrt(2)))"}));
    PetscCall(invade(context, link, op, &speed));

    flm_operator_destroy(op);
    flm_petsc_link_destroy(link);
    flm_dofs_destroy(dofs);
    flm_grid_destroy(grid);
    flm_context_destroy(context);
    return finish("speed", speed, 0.5 / sqrt(2), 2e-3);
}
