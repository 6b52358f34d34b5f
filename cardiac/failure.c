/* Reporting a value that is not finite. The kernels note each node's first, and run on. */
#include "cardiac/simulation.h"
#include "ode/equations/model.h"

flm_status flm_require_running(const flm_monodomain *monodomain) {
    FLM_TRY(flm_require_started(monodomain));
    if (monodomain->stage == FLM_RUNNING) return FLM_OK;
    return flm_fail(FLM_ERROR_NUMERICAL,
                    "the simulation has diverged, and can go on only from a checkpoint");
}

typedef struct {
    double tick, node; /* infinite if there is no failure */
    int region, state;
} failure;

/* The earliest, and of those the lowest node's. */
static failure find_first(const flm_monodomain *monodomain, const int64_t *failures) {
    failure first = {INFINITY, INFINITY, 0, 0};
    for (int i = 0; i < monodomain->region_count; i++) {
        const flm_tissue_region *region = &monodomain->regions[i];
        for (int32_t row = region->first; row < region->first + region->count; row++) {
            if (!failures[row]) continue;
            const int64_t code = failures[row] - 1, tick = code / FLM_FAILURE_STATES;
            const failure own = {(double)tick, (double)monodomain->ids[row], i,
                                 (int)(code % FLM_FAILURE_STATES)};
            if (own.tick < first.tick || (own.tick == first.tick && own.node < first.node))
                first = own;
        }
    }
    return first;
}

static flm_status explain(const flm_monodomain *monodomain) {
    int64_t *failures;
    flm_status status = FLM_NEW(failures, monodomain->owned);
    if (!status)
        status = flm_device_download(monodomain->context, failures, monodomain->failures,
                                     monodomain->owned * sizeof *failures);
    const failure own = status ? (failure){0} : find_first(monodomain, failures);
    free(failures);
    double tick = own.tick;
    FLM_TRY(flm_tissue_reduce(monodomain, status, FLM_MINIMUM, &tick, 1));
    double node = own.tick == tick ? own.node : INFINITY;
    FLM_TRY(flm_tissue_reduce(monodomain, status, FLM_MINIMUM, &node, 1));

    if (node != own.node || isinf(node)) return FLM_OK;
    const flm_region *region = &monodomain->regions[own.region].given;
    return flm_fail(FLM_ERROR_NUMERICAL,
                    "node %.0f (%s): the state %s is not finite in the step from %.10g ms; "
                    "check the stimuli and parameters, or shorten the step",
                    node, region->name, region->model ? region->model->states[own.state].name : "V",
                    tick * monodomain->options.step);
}

flm_status flm_failure_check(flm_monodomain *monodomain, flm_status status, bool failed) {
    double any = failed;
    FLM_TRY(flm_tissue_reduce(monodomain, status, FLM_MAXIMUM, &any, 1));
    if (any == 0 || monodomain->stage == FLM_DIVERGED) return FLM_OK;
    /* A frame's report may be of a failure that loading a checkpoint has since undone. */
    status = flm_ranks_agree(monodomain->ranks, explain(monodomain));
    if (status) monodomain->stage = FLM_DIVERGED;
    return status;
}

flm_status flm_monodomain_wait(flm_monodomain *monodomain) {
    FLM_TRY(flm_require_started(monodomain));
    flm_step_report report = {0};
    const flm_status status =
        flm_device_download(monodomain->context, &report, monodomain->report, sizeof report);
    return flm_failure_check(monodomain, status, report.failed);
}
