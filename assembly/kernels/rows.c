#include "assembly/kernels/rows.h"

FLM_KERNEL(flm_overwrite, flm_overwrite_arguments) {
    FLM_EACH_ITEM (k, args.count) {
        const int32_t i = args.indices[k];
        real value = flm_value(args.constant);
        if (args.x) value += flm_value(args.a) * args.x[i];
        if (args.y) value += flm_value(args.b) * args.y[i];
        args.target[i] = k < args.owned ? value : 0;
    }
}

/* A site of a cell. */
typedef struct {
    int64_t place, site;
    int64_t row; /* of its first component, among the rows of all cells */
} flm_stored_site;

FLM_INLINE flm_stored_site flm_site_at(const flm_storage_arguments *args, int32_t k) {
    const int32_t place = args->entries[k] / args->test.sites;
    const int32_t site = args->entries[k] % args->test.sites;
    const flm_stored_site found = {place, site,
                                   (int64_t)place * args->rows + args->test.first_row +
                                       site * args->test.components};
    return found;
}

FLM_KERNEL(flm_sum_vectors, flm_storage_arguments) {
    FLM_EACH_ITEM (dof, args.dof_count) {
        if (args.starts[dof] == args.starts[dof + 1]) continue;
        for (int c = 0; c < args.test.components; c++) {
            real sum = args.target[dof + c];
            for (int32_t k = args.starts[dof]; k < args.starts[dof + 1]; k++)
                sum += args.stored[flm_site_at(&args, k).row + c];
            args.target[dof + c] = sum;
        }
    }
}

FLM_INLINE int32_t flm_position_at(const flm_storage_arguments *args, int64_t index) {
    if (args->position_bytes == 1) return ((const uint8_t *)args->positions)[index];
    if (args->position_bytes == 2) return ((const uint16_t *)args->positions)[index];
    return ((const int32_t *)args->positions)[index];
}

FLM_INLINE void flm_sum_row(const flm_storage_arguments *args, flm_stored_site at, int c,
                            real *row) {
    const real *stored = &args->stored[(at.row + c) * args->rows + args->trial.first_row];
    const int64_t first = (at.place * args->sites + args->test.first_site + at.site) * args->sites +
                          args->trial.first_site;
    for (int b = 0; b < args->trial.sites; b++)
        for (int d = 0; d < args->trial.components; d++)
            row[flm_position_at(args, first + b) + d] += *stored++;
}

FLM_KERNEL(flm_sum_matrices, flm_storage_arguments) {
    FLM_EACH_ITEM (dof, args.dof_count)
        for (int32_t k = args.starts[dof]; k < args.starts[dof + 1]; k++)
            for (int c = 0; c < args.test.components; c++)
                flm_sum_row(&args, flm_site_at(&args, k), c,
                            &args.target[args.row_offsets[dof + c]]);
}

/* With no x, the diagonal entry. */
FLM_INLINE real flm_row_product(const flm_storage_arguments *args, flm_stored_site at, int c,
                                int32_t row) {
    const real *stored = &args->stored[(at.row + c) * args->rows + args->trial.first_row];
    const int32_t *dofs = &args->trial.dofs[at.place * args->trial.sites];
    real sum = 0;
    for (int b = 0; b < args->trial.sites; b++)
        for (int d = 0; d < args->trial.components; d++, stored++) {
            if (args->x)
                sum += *stored * args->x[dofs[b] + d];
            else if (dofs[b] + d == row)
                sum += *stored;
        }
    return sum;
}

FLM_KERNEL(flm_sum_products, flm_storage_arguments) {
    FLM_EACH_ITEM (dof, args.dof_count)
        for (int32_t k = args.starts[dof]; k < args.starts[dof + 1]; k++)
            for (int c = 0; c < args.test.components; c++)
                args.target[dof + c] += flm_row_product(&args, flm_site_at(&args, k), c, dof + c);
}
