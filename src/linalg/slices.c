#include "src/linalg/slices.h"

#include "src/core/memory.h"
#include "src/device/memory.h"

static void find_starts(const flm_pattern *pattern, const flm_slices *slices, int lanes,
                        int64_t *starts) {
    for (int64_t slice = 0; slice < slices->count; slice++) {
        int32_t width = 0;
        for (int64_t row = slice * lanes; row < FLM_MIN((slice + 1) * lanes, slices->rows); row++)
            width = FLM_MAX(width, pattern->host_offsets[row + 1] - pattern->host_offsets[row]);
        starts[slice + 1] = starts[slice] + (int64_t)width * lanes;
    }
}

/* Padding reads the row's own entry of x, so that a NaN spreads no further than it would in CSR. */
static void place_columns(const flm_pattern *pattern, const flm_slices *slices, int lanes,
                          const int64_t *starts, int32_t *columns) {
    for (int64_t place = 0; place < slices->count * lanes; place++) {
        const int64_t slice = place / lanes;
        const int32_t row = (int32_t)FLM_MIN(place, slices->rows - 1);
        int64_t k = pattern->host_offsets[row];
        for (int64_t at = starts[slice] + place % lanes; at < starts[slice + 1]; at += lanes, k++)
            columns[at] = k < pattern->host_offsets[row + 1] ? pattern->host_columns[k] : row;
    }
}

flm_status flm_slices_create(const flm_matrix *matrix, int32_t rows, int lanes,
                             flm_slices *slices) {
    flm_context *context = matrix->pattern->context;
    *slices = (flm_slices){.rows = rows, .count = flm_divide_up(rows, lanes)};
    int64_t *starts;
    FLM_TRY(FLM_NEW(starts, slices->count + 1));
    find_starts(matrix->pattern, slices, lanes, starts);
    const int64_t entries = starts[slices->count];
    int32_t *columns;
    flm_status status = FLM_NEW(columns, entries);
    if (!status) {
        place_columns(matrix->pattern, slices, lanes, starts, columns);
        status = flm_device_new(context, columns, entries * sizeof *columns, &slices->columns);
    }
    if (!status)
        status =
            flm_device_new(context, starts, (slices->count + 1) * sizeof *starts, &slices->starts);
    free(starts);
    free(columns);
    if (!status)
        status = flm_device_new_reals(context, matrix->precision, NULL, entries, &slices->values);
    return status ? status : flm_slices_refresh(matrix, lanes, slices);
}

flm_status flm_slices_refresh(const flm_matrix *matrix, int lanes, const flm_slices *slices) {
    flm_source source = {.name = "slices", .precision = matrix->precision, .lanes = lanes};
    flm_source_include(&source, "src/linalg/kernels/slices.h");
    flm_source_include(&source, "src/linalg/kernels/slices_fill.c");
    flm_kernel fill;
    FLM_TRY(flm_kernel_build(matrix->pattern->context, &source, "flm_slices_fill", &fill));
    const flm_slices_arguments arguments = {*slices, matrix->pattern->offsets, matrix->values};
    return flm_kernel_launch(&fill, (flm_launch){.teams = slices->count, .arguments = &arguments});
}

void flm_slices_destroy(flm_context *context, flm_slices *slices) {
    flm_device_free(context, slices->starts);
    flm_device_free(context, slices->columns);
    flm_device_free(context, slices->values);
    *slices = (flm_slices){0};
}

void flm_slices_include(flm_source *source) {
    flm_source_include(source, "src/linalg/kernels/slices.h");
    flm_source_include(source, "src/linalg/kernels/slices.c");
}
