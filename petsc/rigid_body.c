#include "petsc/link.h"

/* Made of the dofs' positions, so it also serves one field among several. */
PetscErrorCode flm_petsc_matrix_set_rigid_body(flm_petsc_link *link, const char *name, Mat mat) {
    FlmRequire(link);
    FlmRequire(mat);
    flm_field_info field;
    FlmCall(flm_dofs_describe_field(link->dofs, name, &field));
    const int axes = field.components, modes = axes * (axes + 1) / 2;
    PetscCheck(axes == 2 || axes == 3, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
               "a displacement has 2 or 3 components, not %d", axes);
    double(*x)[3];
    Vec motions[6];
    PetscCall(PetscMalloc1(link->dofs->count, &x));
    FlmCallAll(link->ranks, flm_dofs_coordinates(link->dofs, (double *)x));
    for (int mode = 0; mode < modes; mode++) {
        PetscCall(MatCreateVecs(mat, &motions[mode], NULL));
        PetscCall(VecSetOption(motions[mode], VEC_IGNORE_NEGATIVE_INDICES, PETSC_TRUE));
        const int a = mode % axes, b = (a + 1) % axes; /* along a, or turning from a to b */
        for (const int32_t *dof = field.site_dofs; dof < field.site_dofs + field.sites; dof++) {
            PetscScalar motion[3] = {0};
            motion[a] = mode < axes ? 1 : -x[*dof][b];
            motion[b] = mode < axes ? 0 : x[*dof][a];
            PetscCall(VecSetValues(motions[mode], axes, &link->rows[*dof], motion, INSERT_VALUES));
        }
        PetscCall(VecAssemblyBegin(motions[mode]));
        PetscCall(VecAssemblyEnd(motions[mode]));
        for (int earlier = 0; earlier < mode; earlier++) {
            PetscScalar overlap;
            PetscCall(VecDot(motions[mode], motions[earlier], &overlap));
            PetscCall(VecAXPY(motions[mode], -overlap, motions[earlier]));
        }
        PetscCall(VecNormalize(motions[mode], NULL));
    }
    MatNullSpace space;
    PetscCall(
        MatNullSpaceCreate(PetscObjectComm((PetscObject)mat), PETSC_FALSE, modes, motions, &space));
    PetscCall(MatSetNearNullSpace(mat, space));
    for (int mode = 0; mode < modes; mode++) PetscCall(VecDestroy(&motions[mode]));
    PetscCall(PetscFree(x));
    return MatNullSpaceDestroy(&space);
}
