/* Each region's cells: their parameters, their first state, and the kernel that steps them. */
#include "cardiac/simulation.h"
#include "ode/equations/model.h"

static const double usual_rest = -85, usual_repolarisation = -70; /* mV */

/* One region on its way to the device. */
typedef struct {
    flm_monodomain *monodomain;
    flm_tissue_region *region;
    double *original; /* the model's parameters before any change */
    flm_cells_scale *scales;
    int scale_count;
} preparation;

static bool is_changed(const flm_tissue_region *region, bool parameter, int index, bool by_field) {
    for (int64_t i = 0; i < region->change_count; i++) {
        const flm_change *change = &region->changes[i];
        if (change->parameter == parameter && change->index == index &&
            (change->field || !by_field))
            return true;
    }
    return false;
}

/* A variable in each of the region's nodes, after all its changes in turn. */
static flm_status apply_changes(const preparation *work, bool parameter, int index, double start,
                                double *values) {
    const flm_tissue_region *region = work->region;
    const int32_t *nodes = work->monodomain->setup.row_nodes + region->first;
    for (int32_t i = 0; i < region->count; i++) values[i] = start;
    for (int64_t k = 0; k < region->change_count; k++) {
        const flm_change *change = &region->changes[k];
        if (change->parameter != parameter || change->index != index) continue;
        for (int32_t i = 0; i < region->count; i++) {
            const double value = change->field ? change->field[nodes[i]] : change->value;
            if (!isfinite(value))
                return flm_fail(FLM_ERROR_INPUT, "a setting's field is not finite at node %" PRId64,
                                work->monodomain->ids[region->first + i]);
            values[i] = change->scale ? values[i] * value : value;
        }
    }
    return FLM_OK;
}

static flm_status set_uniform_parameters(const preparation *work) {
    flm_model *model = work->region->given.model;
    for (int i = 0; i < model->info.parameters; i++) work->original[i] = model->parameters[i].value;
    for (int64_t i = 0; i < work->region->change_count; i++) {
        const flm_change *change = &work->region->changes[i];
        if (!change->parameter || change->field) continue;
        const flm_model_variable *parameter = &model->parameters[change->index];
        FLM_TRY(flm_model_set_parameter(model, parameter->name,
                                        change->value * (change->scale ? parameter->value : 1)));
    }
    return FLM_OK;
}

/* A parameter that varies becomes a factor on the model's value, which therefore cannot be 0. */
static flm_status find_scales(preparation *work) {
    flm_model *model = work->region->given.model;
    for (int index = 0; index < model->info.parameters; index++) {
        if (!is_changed(work->region, true, index, true)) continue;
        const flm_model_variable *parameter = &model->parameters[index];
        if (parameter->value == 0) FLM_TRY(flm_model_set_parameter(model, parameter->name, 1));
        double *factors;
        FLM_TRY(FLM_NEW(factors, work->region->count));
        work->scales[work->scale_count++] = (flm_cells_scale){index, factors};
        FLM_TRY(apply_changes(work, true, index, work->original[index], factors));
        for (int32_t i = 0; i < work->region->count; i++) factors[i] /= parameter->value;
    }
    return FLM_OK;
}

static flm_status create_cells(preparation *work, double *state) {
    const flm_monodomain_options *options = &work->monodomain->options;
    flm_tissue_region *region = work->region;
    const double share = options->splitting == FLM_SPLITTING_STRANG ? 0.5 : 1;
    FLM_TRY(set_uniform_parameters(work));
    flm_cell_initial_state(region->given.model, state);
    const flm_pacing pacing = {.beats = region->given.prepace_beats,
                               .period = region->given.prepace_period,
                               .dt = share * options->step};
    if (pacing.beats) FLM_TRY(flm_cell_prepace(region->given.model, pacing, state));
    FLM_TRY(find_scales(work));
    const flm_cells_options cells_options = {
        .precision = options->precision,
        .count = region->count,
        .longest_step = share * work->monodomain->longest_span * options->step,
        .step_slots = flm_step_levels(work->monodomain),
        .scales = work->scales,
        .scale_count = work->scale_count,
        .tables = (flm_tables)options->tables,
        .quiet = work->monodomain->ranks->rank != 0};
    FLM_TRY(flm_cells_create(work->monodomain->context, region->given.model, &cells_options,
                             &region->cells));
    return flm_cells_fill(region->cells, state);
}

/* `values` has room for the region's rows. */
static flm_status set_states(const preparation *work, const double *state, double *values) {
    flm_cells *cells = work->region->cells;
    for (int index = 0; index < cells->states; index++) {
        if (index == cells->voltage || !is_changed(work->region, false, index, false)) continue;
        FLM_TRY(apply_changes(work, false, index, state[index], values));
        FLM_TRY(flm_cells_set(cells, index, values));
    }
    return FLM_OK;
}

/* Gives the voltage at which the cells rest. */
static flm_status prepare_cells(preparation *work, double *scratch, double *rest) {
    const flm_model_info *model = &work->region->given.model->info;
    double *state;
    FLM_TRY(FLM_NEW(state, model->states + model->parameters));
    work->original = state + model->states;
    flm_status status = FLM_NEW(work->scales, model->parameters);
    if (!status) status = create_cells(work, state);
    if (!status) status = set_states(work, state, scratch);
    *rest = state[model->voltage];
    for (int i = 0; i < work->scale_count; i++) free((void *)work->scales[i].factors);
    free(work->scales);
    free(state);
    return status;
}

static flm_status choose_thresholds(const flm_monodomain_options *options, double activation,
                                    double rest, flm_tissue_region *region) {
    region->activation =
        options->activation_threshold != 0 ? options->activation_threshold : activation;
    /* A model that rests above the usual threshold must still be able to reach its own. */
    const double near_rest = rest + 0.1 * (region->activation - rest);
    region->repolarisation = options->repolarisation_threshold != 0
                                 ? options->repolarisation_threshold
                                 : fmin(fmax(usual_repolarisation, near_rest), region->activation);
    if (region->repolarisation <= region->activation) return FLM_OK;
    return flm_fail(FLM_ERROR_ARGUMENT,
                    "the threshold of repolarisation, %g mV, is above that of activation, %g mV",
                    region->repolarisation, region->activation);
}

static flm_status compile(const flm_monodomain *monodomain, flm_tissue_region *region) {
    flm_source source = flm_tissue_source(monodomain, "monodomain");
    source.register_cap = monodomain->options.register_cap;
    flm_source_define(&source, "FLM_REGION_STATES", region->cells ? region->cells->states : 0);
    flm_source_define(&source, "FLM_REGION_VOLTAGE", flm_region_voltage(region));
    if (region->cells) flm_cells_write_step(region->cells, &source);

    flm_source_include(&source, "cardiac/kernels/step.c");
    return flm_kernel_build(monodomain->context, &source, "flm_tissue_step", &region->kernel);
}

/* Passive tissue takes its voltage and thresholds from the first excitable region. */
typedef struct {
    double rest, activation;
    bool found;
} resting;

static flm_status start_region(flm_monodomain *monodomain, flm_tissue_region *region,
                               resting *passive, double *voltage) {
    preparation work = {.monodomain = monodomain, .region = region};
    resting own = *passive;
    if (region->given.model) {
        FLM_TRY(prepare_cells(&work, voltage, &own.rest));
        own.activation = region->given.model->info.activation_threshold;
        own.found = true;
        if (!passive->found) *passive = own;
    }
    for (int32_t i = 0; i < region->padded; i++) voltage[i] = own.rest;
    FLM_TRY(apply_changes(&work, false, flm_region_voltage(region), own.rest, voltage));
    FLM_TRY(choose_thresholds(&monodomain->options, own.activation, own.rest, region));
    return compile(monodomain, region);
}

flm_status flm_reaction_start(flm_monodomain *monodomain) {
    double *voltage;
    FLM_TRY(FLM_NEW(voltage, monodomain->rows));
    resting passive = {.rest = usual_rest};
    flm_status status = FLM_OK;
    for (flm_tissue kind = FLM_TISSUE_EXCITABLE; kind <= FLM_TISSUE_PASSIVE; kind++)
        for (int i = 0; i < monodomain->region_count && !status; i++) {
            flm_tissue_region *region = &monodomain->regions[i];
            if (region->given.tissue != kind || !monodomain->region_nodes[i]) continue;
            status = start_region(monodomain, region, &passive, voltage + region->first);
            flm_error_locate(status, "%s", region->given.name);
        }
    if (!status) status = flm_vector_set(monodomain->voltage, voltage);
    free(voltage);
    return status;
}
