#include "assembly/rows.h"

#include "src/core/memory.h"

typedef struct {
    flm_attachment attachment;
    flm_kernel kernels[FLM_ROWS_KERNEL_COUNT];
} row_kernels;

static void destroy(flm_attachment *attachment) { free(attachment); }

static flm_status build(flm_context *context, flm_precision precision, const void *key,
                        row_kernels **built) {
    static const char *const names[FLM_ROWS_KERNEL_COUNT] = {
        "flm_overwrite", "flm_sum_vectors", "flm_sum_matrices", "flm_sum_products"};
    flm_source source = {.name = "rows", .precision = precision};
    flm_source_include(&source, "assembly/kernels/rows.h");
    flm_source_include(&source, "assembly/kernels/rows.c");
    const flm_module *module;
    FLM_TRY(flm_module_build(context, &source, &module));
    row_kernels made = {.attachment = {.key = key, .destroy = destroy}};
    for (int i = 0; i < FLM_ROWS_KERNEL_COUNT; i++)
        FLM_TRY(flm_module_kernel(module, names[i], &made.kernels[i]));
    FLM_TRY(FLM_NEW(*built, 1));
    **built = made;
    flm_context_attach(context, &(*built)->attachment);
    return FLM_OK;
}

flm_status flm_rows_launch(flm_context *context, flm_precision precision, flm_rows_kernel kernel,
                           int64_t items, const void *arguments) {
    static const char keys[2];
    if (!items) return FLM_OK;
    row_kernels *built = (row_kernels *)flm_context_attachment(context, &keys[precision]);
    if (!built) FLM_TRY(build(context, precision, &keys[precision], &built));
    const flm_kernel *chosen = &built->kernels[kernel];
    return flm_kernel_launch(
        chosen, (flm_launch){.teams = flm_item_teams(chosen, items), .arguments = arguments});
}
