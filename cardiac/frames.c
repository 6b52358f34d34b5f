/* Frames of a state: a snapshot on the device, which travels to the host beside later steps. */
#include "cardiac/simulation.h"

struct flm_frame {
    char *state;
    int *indices; /* of the state in each region, or -1 */
    flm_transfer transfer;
    char *snapshot, *staging; /* the owned rows, and then the step's report */
    double *values;
    bool under_way;
    flm_frame *next;
};

static size_t row_bytes(const flm_monodomain *monodomain, int64_t rows) {
    return rows * flm_real_size(monodomain->options.precision);
}

static void destroy(flm_context *context, flm_frame *frame) {
    if (frame->under_way) flm_transfer_wait(&frame->transfer);
    flm_transfer_close(&frame->transfer);
    flm_device_free(context, frame->snapshot);
    flm_device_free(context, frame->staging);
    free(frame->values);
    free(frame->indices);
    free(frame->state);
    free(frame);
}

void flm_frames_destroy(flm_monodomain *monodomain) {
    while (monodomain->frames) {
        flm_frame *frame = monodomain->frames;
        monodomain->frames = frame->next;
        destroy(monodomain->context, frame);
    }
}

/* If no region has the state, the message is that of the first model. */
static flm_status find_indices(const flm_monodomain *monodomain, const char *state, int *indices) {
    bool found = false;
    const flm_tissue_region *example = monodomain->regions;
    for (int i = monodomain->region_count; i--;) {
        const flm_tissue_region *region = &monodomain->regions[i];
        if (flm_region_find_state(region, state, &indices[i])) indices[i] = -1;
        found |= indices[i] >= 0;
        if (region->given.model) example = region;
    }
    return found ? FLM_OK : flm_region_find_state(example, state, indices);
}

static flm_status fill(const flm_monodomain *monodomain, const char *state, flm_frame *frame) {
    const size_t bytes = row_bytes(monodomain, monodomain->owned) + sizeof(flm_step_report);
    FLM_TRY(FLM_NEW(frame->indices, monodomain->region_count));
    FLM_TRY(find_indices(monodomain, state, frame->indices));
    FLM_TRY(flm_string_copy(state, &frame->state));
    FLM_TRY(FLM_NEW(frame->values, monodomain->owned));
    FLM_TRY(flm_device_new(monodomain->context, NULL, bytes, &frame->snapshot));
    FLM_TRY(flm_staging_allocate(monodomain->context, bytes, &frame->staging));
    return flm_transfer_open(monodomain->context, &frame->transfer);
}

static flm_status create(const flm_monodomain *monodomain, const char *state, flm_frame **frame) {
    FLM_TRY(FLM_NEW(*frame, 1));
    const flm_status status = fill(monodomain, state, *frame);
    if (status) {
        destroy(monodomain->context, *frame);
        *frame = NULL;
    }
    return status;
}

static flm_status begin(flm_monodomain *monodomain, flm_frame *frame) {
    flm_context *context = monodomain->context;
    for (int i = 0; i < monodomain->region_count; i++) {
        const flm_tissue_region *region = &monodomain->regions[i];
        const size_t offset = row_bytes(monodomain, region->first);
        if (frame->indices[i] < 0 || !region->count) continue;
        const void *source =
            frame->indices[i] == flm_region_voltage(region)
                ? (const void *)((const char *)monodomain->voltage->values + offset)
                : flm_cells_row(region->cells, frame->indices[i]);
        FLM_TRY(flm_device_copy(context, frame->snapshot + offset, source,
                                row_bytes(monodomain, region->count)));
    }
    const size_t bytes = row_bytes(monodomain, monodomain->owned);
    FLM_TRY(flm_device_copy(context, frame->snapshot + bytes, monodomain->report,
                            sizeof(flm_step_report)));
    frame->under_way = true;
    return flm_transfer_download(&frame->transfer, frame->staging, frame->snapshot,
                                 bytes + sizeof(flm_step_report));
}

static flm_status end(flm_monodomain *monodomain, flm_frame *frame, double *values) {
    frame->under_way = false;
    const flm_status status = flm_transfer_wait(&frame->transfer);
    flm_step_report report;
    memcpy(&report, frame->staging + row_bytes(monodomain, monodomain->owned), sizeof report);
    FLM_TRY(flm_failure_check(monodomain, status, report.failed));
    const bool single = monodomain->options.precision == FLM_SINGLE;
    const void *staged = frame->staging;
    for (int i = 0; i < monodomain->region_count; i++) {
        const flm_tissue_region *region = &monodomain->regions[i];
        for (int32_t row = region->first; row < region->first + region->count; row++)
            frame->values[row] = frame->indices[i] < 0 ? NAN
                                 : single              ? ((const float *)staged)[row]
                                                       : ((const double *)staged)[row];
    }
    return flm_tissue_gather(monodomain, FLM_OK, frame->values, NAN, values);
}

static flm_frame *find(const flm_monodomain *monodomain, const char *state) {
    flm_frame *frame = monodomain->frames;
    while (frame && strcmp(frame->state, state) != 0) frame = frame->next;
    return frame;
}

flm_status flm_monodomain_begin_frame(flm_monodomain *monodomain, const char *state) {
    FLM_TRY(flm_require_started(monodomain));
    FLM_REQUIRE(state);
    flm_frame *frame = find(monodomain, state);
    if (frame && frame->under_way)
        return flm_fail(FLM_ERROR_ARGUMENT, "a frame of %s is under way; end it first", state);
    flm_status status = FLM_OK;
    if (!frame && !(status = create(monodomain, state, &frame))) {
        frame->next = monodomain->frames;
        monodomain->frames = frame;
    }
    return flm_ranks_agree(monodomain->ranks, status ? status : begin(monodomain, frame));
}

flm_status flm_monodomain_end_frame(flm_monodomain *monodomain, const char *state, double *values) {
    FLM_TRY(flm_require_started(monodomain));
    FLM_REQUIRE(state);
    flm_frame *frame = find(monodomain, state);
    if (!frame || !frame->under_way)
        return flm_fail(FLM_ERROR_ARGUMENT, "no frame of %s is under way", state);
    return end(monodomain, frame, values);
}

flm_status flm_monodomain_get(flm_monodomain *monodomain, const char *state, double *values) {
    FLM_TRY(flm_require_started(monodomain));
    FLM_REQUIRE(state);
    flm_frame *frame;
    flm_status status = create(monodomain, state, &frame);
    if (!status) status = begin(monodomain, frame);
    status = flm_ranks_agree(monodomain->ranks, status);
    if (!status) status = end(monodomain, frame, values);
    if (frame) destroy(monodomain->context, frame);
    return status;
}
