/* Probes and electrodes, and the traces that their samples make. */
#include "cardiac/simulation.h"
#include "mesh/geometry.h"
#include "mesh/locate.h"

enum { MAX_POINTS = 100000, MAX_PENDING = 256, MAX_ECG_TEAMS = 256 };

static flm_status add_point(flm_monodomain *monodomain, bool electrode, const double point[3]) {
    FLM_TRY(flm_require_describing(monodomain));
    FLM_REQUIRE(point);
    flm_points *list = electrode ? &monodomain->recorder.electrodes : &monodomain->recorder.probes;
    const char *kind = electrode ? "electrode" : "probe";
    if (!isfinite(flm_norm3(point)))
        return flm_fail(FLM_ERROR_ARGUMENT, "%s %d is at no finite place", kind,
                        (int)list->count + 1);
    if (list->count == MAX_POINTS)
        return flm_fail(FLM_ERROR_LIMIT, "the limit is %d %ss", MAX_POINTS, kind);
    FLM_TRY(flm_ranks_agree(monodomain->ranks,
                            FLM_RESERVE(list->points, list->capacity, list->count + 1)));
    memcpy(list->points[list->count++], point, sizeof *list->points);
    return FLM_OK;
}

flm_status flm_monodomain_add_probe(flm_monodomain *monodomain, const double point[3]) {
    return add_point(monodomain, false, point);
}

flm_status flm_monodomain_add_electrode(flm_monodomain *monodomain, const double point[3]) {
    return add_point(monodomain, true, point);
}

/* Every rank that has the nearest point of the tissue weighs the nodes that it owns. */
static flm_status place_probe(flm_monodomain *monodomain, const flm_locator *locator, int probe) {
    const flm_setup *setup = &monodomain->setup;
    flm_recorder *recorder = &monodomain->recorder;
    const double *x = recorder->probes.points[probe];
    const flm_location found = locator ? flm_locator_find(locator, x) : (flm_location){.cell = -1};
    double distance = found.cell < 0 ? INFINITY : found.distance;
    FLM_TRY(flm_tissue_reduce(monodomain, FLM_OK, FLM_MINIMUM, &distance, 1));
    double *weights = recorder->weights + probe * FLM_MAX_CORNERS, size = 0, total = 0;
    if (found.cell >= 0 && found.distance <= distance + 1e-9 * found.size) {
        size = found.size;
        flm_cell_type_evaluate(setup->tissue->types[found.cell], found.xi, weights, NULL);
        for (int i = 0; i < flm_cell_reference(setup->tissue, found.cell)->corner_count; i++) {
            const int32_t node = flm_cell_nodes(setup->tissue, found.cell)[i];
            if (weights[i] < 1e-9 || !flm_owns(setup->grid, node)) weights[i] = 0;
            recorder->rows[probe * FLM_MAX_CORNERS + i] = setup->node_rows[node];
            total += weights[i];
        }
    }
    FLM_TRY(flm_tissue_reduce(monodomain, FLM_OK, FLM_SUM, &total, 1));
    FLM_TRY(flm_tissue_reduce(monodomain, FLM_OK, FLM_MAXIMUM, &size, 1));
    for (int i = 0; i < FLM_MAX_CORNERS; i++) weights[i] /= total;
    if (distance > size)
        return flm_fail(FLM_ERROR_ARGUMENT,
                        "probe %d at (%g, %g, %g) is %.3g mm outside the tissue; move it inside",
                        probe + 1, x[0], x[1], x[2], distance);
    if (distance > 0.01 * size)
        flm_notify(flm_tissue_listener(monodomain),
                   "probe %d is %.3g mm outside the tissue, and takes the nearest point", probe + 1,
                   distance);
    return FLM_OK;
}

static flm_status place_probes(flm_monodomain *monodomain) {
    flm_recorder *recorder = &monodomain->recorder;
    const flm_grid *tissue = monodomain->setup.tissue;
    const int64_t corners = recorder->probes.count * FLM_MAX_CORNERS;
    flm_locator *locator = NULL;
    flm_status status = FLM_NEW(recorder->rows, corners);
    if (!status) status = FLM_NEW(recorder->weights, corners);
    if (!status && tissue->cell_count)
        status = flm_locator_create(tissue, tissue->cell_count, tissue->sets[0]->members, &locator);
    status = flm_ranks_agree(monodomain->ranks, status);
    for (int i = 0; i < recorder->probes.count && !status; i++)
        status = place_probe(monodomain, locator, i);
    flm_locator_destroy(locator);
    if (status) return status;
    FLM_TRY(flm_device_new(monodomain->context, recorder->rows, corners * sizeof *recorder->rows,
                           &recorder->device_rows));
    return flm_device_new_reals(monodomain->context, monodomain->options.precision, NULL,
                                MAX_PENDING * corners, &recorder->picked);
}

/* The potential is -1 / (4 pi sigma_bath) times the integral of sigma grad V . grad(1 / r). With
 * 1 / r interpolated at the nodes, that is V . K (1 / r). */
static flm_status find_lead_field(const flm_monodomain *monodomain, int electrode, double *inverse,
                                  double *lead_field) {
    const flm_setup *setup = &monodomain->setup;
    for (int32_t row = 0; row < monodomain->rows; row++) {
        if (setup->row_nodes[row] < 0) continue;
        const double distance =
            flm_distance3(monodomain->recorder.electrodes.points[electrode],
                          flm_node_position(setup->grid, setup->row_nodes[row]));
        if (distance < 1e-6)
            return flm_fail(FLM_ERROR_ARGUMENT,
                            "electrode %d is on node %" PRId64 "; move it off the tissue",
                            electrode + 1, monodomain->ids[row]);
        inverse[row] = 1 / distance;
    }
    for (int32_t row = 0; row < monodomain->owned; row++) {
        double sum = 0;
        for (int32_t k = setup->offsets[row]; k < setup->offsets[row + 1]; k++)
            sum += setup->stiffness[k] * (inverse[setup->columns[k]] - inverse[row]);
        lead_field[row] = -sum / (4 * M_PI * monodomain->options.bath_conductivity);
    }
    return FLM_OK;
}

static flm_status place_electrodes(flm_monodomain *monodomain) {
    flm_context *context = monodomain->context;
    flm_recorder *recorder = &monodomain->recorder;
    const flm_precision precision = monodomain->options.precision;
    const int64_t count = recorder->electrodes.count, rows = monodomain->owned;
    recorder->teams = FLM_MIN(flm_item_teams(&monodomain->kernels[FLM_ECG], rows), MAX_ECG_TEAMS);
    FLM_TRY(flm_device_new(context, NULL, MAX_PENDING * count * recorder->teams * sizeof(double),
                           &recorder->sums));
    FLM_TRY(flm_device_new_reals(context, precision, NULL, count * rows, &recorder->lead_fields));
    double *lead_field;
    flm_status status = FLM_NEW(lead_field, rows + monodomain->rows);
    for (int i = 0; i < count && !status; i++) {
        void *target = flm_real_at(precision, recorder->lead_fields, i * rows);
        status = find_lead_field(monodomain, i, lead_field + rows, lead_field);
        if (!status) status = flm_device_upload_reals(context, precision, target, lead_field, rows);
    }
    free(lead_field);
    return status;
}

flm_status flm_recorder_start(flm_monodomain *monodomain) {
    if (monodomain->recorder.probes.count) FLM_TRY(place_probes(monodomain));
    return monodomain->recorder.electrodes.count ? place_electrodes(monodomain) : FLM_OK;
}

static flm_status queue_sample(flm_monodomain *monodomain) {
    flm_recorder *recorder = &monodomain->recorder;
    const int columns = flm_recorder_columns(recorder);
    const int64_t corners = recorder->probes.count * FLM_MAX_CORNERS;
    FLM_TRY(FLM_RESERVE(recorder->values, recorder->capacity, (recorder->samples + 1) * columns));
    if (corners && monodomain->rows) {
        const flm_list_arguments pick = {.count = corners,
                                         .rows = recorder->device_rows,
                                         .source = monodomain->voltage->values,
                                         .target = flm_real_at(monodomain->options.precision,
                                                               recorder->picked,
                                                               recorder->pending * corners)};
        FLM_TRY(flm_tissue_launch(monodomain, FLM_PICK, 1, &pick));
    }
    if (recorder->electrodes.count) {
        const flm_ecg_arguments ecg = {.rows = monodomain->owned,
                                       .voltage = monodomain->voltage->values,
                                       .lead_fields = recorder->lead_fields,
                                       .electrodes = (int32_t)recorder->electrodes.count,
                                       .sums = recorder->sums + recorder->pending *
                                                                    recorder->electrodes.count *
                                                                    recorder->teams};
        FLM_TRY(flm_tissue_launch(monodomain, FLM_ECG, recorder->teams, &ecg));
    }
    double *sample = recorder->values + recorder->samples++ * columns;
    memset(sample, 0, columns * sizeof *sample);
    /* Samples are summed over the ranks. */
    if (monodomain->ranks->rank == 0) *sample = (double)monodomain->tick * monodomain->options.step;
    recorder->pending++;
    return FLM_OK;
}

flm_status flm_monodomain_sample(flm_monodomain *monodomain) {
    FLM_TRY(flm_require_running(monodomain));
    if (monodomain->recorder.pending == MAX_PENDING) {
        FLM_TRY(flm_monodomain_wait(monodomain));
        FLM_TRY(flm_recorder_drain(monodomain));
    }
    return flm_ranks_agree(monodomain->ranks, queue_sample(monodomain));
}

static flm_status add_pending(const flm_monodomain *monodomain, double *samples) {
    const flm_recorder *recorder = &monodomain->recorder;
    const int64_t probes = recorder->probes.count, corners = probes * FLM_MAX_CORNERS;
    const int64_t parts = recorder->electrodes.count * recorder->teams, count = recorder->pending;
    double *picked;
    FLM_TRY(FLM_NEW(picked, count * (corners + parts)));
    double *sums = picked + count * corners;
    flm_status status =
        flm_device_download_reals(monodomain->context, monodomain->options.precision, picked,
                                  recorder->picked, count * corners);
    if (!status)
        status = flm_device_download(monodomain->context, sums, recorder->sums,
                                     count * parts * sizeof *sums);
    for (int64_t i = 0; i < count; i++) {
        double *sample = samples + i * flm_recorder_columns(recorder);
        for (int64_t k = 0; k < corners; k++)
            if (recorder->weights[k] != 0)
                sample[1 + k / FLM_MAX_CORNERS] += recorder->weights[k] * picked[i * corners + k];
        for (int64_t k = 0; k < parts; k++)
            sample[1 + probes + k / recorder->teams] += sums[i * parts + k];
    }
    free(picked);
    return status;
}

flm_status flm_recorder_drain(flm_monodomain *monodomain) {
    flm_recorder *recorder = &monodomain->recorder;
    if (!recorder->pending) return FLM_OK;
    const int columns = flm_recorder_columns(recorder), count = (int)recorder->pending * columns;
    double *samples = recorder->values + recorder->samples * columns - count;
    const flm_status status = add_pending(monodomain, samples);
    recorder->pending = 0;
    return flm_tissue_reduce(monodomain, status, FLM_SUM, samples, count);
}

flm_status flm_monodomain_traces_sized(flm_monodomain *monodomain, flm_traces *traces,
                                       size_t size) {
    FLM_REQUIRE(traces);
    FLM_TRY(flm_monodomain_wait(monodomain));
    FLM_TRY(flm_recorder_drain(monodomain));
    const flm_recorder *recorder = &monodomain->recorder;
    const flm_traces ours = {recorder->samples, flm_recorder_columns(recorder), recorder->values};
    flm_info_write(traces, size, &ours, sizeof ours);
    return FLM_OK;
}

void flm_recorder_destroy(flm_monodomain *monodomain) {
    flm_recorder *recorder = &monodomain->recorder;
    void *on_device[] = {recorder->device_rows, recorder->lead_fields, recorder->picked,
                         recorder->sums};
    for (int i = 0; i < FLM_LENGTH(on_device); i++)
        flm_device_free(monodomain->context, on_device[i]);
    void *on_host[] = {recorder->probes.points, recorder->electrodes.points, recorder->rows,
                       recorder->weights, recorder->values};
    for (int i = 0; i < FLM_LENGTH(on_host); i++) free(on_host[i]);
}
