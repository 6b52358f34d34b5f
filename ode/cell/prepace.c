#include "ode/cell/cells.h"

#include "ode/equations/model.h"
#include "src/core/memory.h"

#include <math.h>

static flm_status pace(flm_cells *cell, flm_pacing pacing) {
    /* As in tissue, the stimulus is on in the steps that start within it. */
    const int64_t steps = (int64_t)ceil(pacing.period / pacing.dt - 1e-6);
    const double dt = pacing.period / (double)steps;
    const int64_t stimulated = (int64_t)ceil(pacing.duration / dt - 1e-6);
    for (int beat = 0; beat < pacing.beats; beat++) {
        const double start = beat * pacing.period;
        FLM_TRY(flm_cells_advance(cell, start, dt, stimulated, pacing.amplitude));
        FLM_TRY(
            flm_cells_advance(cell, start + (double)stimulated * dt, dt, steps - stimulated, 0));
    }
    return FLM_OK;
}

flm_status flm_cell_prepace(const flm_model *model, flm_pacing pacing, double *state) {
    if (pacing.amplitude == 0) pacing.amplitude = model->info.stimulus_amplitude;
    if (pacing.duration == 0) pacing.duration = model->info.stimulus_duration;
    if (pacing.beats <= 0) return FLM_OK;
    if (!(pacing.duration > 0 && pacing.period > pacing.duration && pacing.period >= pacing.dt &&
          pacing.period / pacing.dt < 1e12))
        return flm_fail(
            FLM_ERROR_ARGUMENT,
            "cannot pace with a period of %g ms, a stimulus of %g ms and a step of %g ms",
            pacing.period, pacing.duration, pacing.dt);

    flm_context *host;
    FLM_TRY(flm_context_create(&(flm_context_options){.device = "cpu", .threads = 1}, &host));
    flm_cells *cell;
    flm_status status = flm_cells_create(
        host, model, &(flm_cells_options){.count = 1, .longest_step = pacing.dt}, &cell);
    if (!status) status = flm_cells_fill(cell, state);
    if (!status) status = pace(cell, pacing);
    for (int i = 0; !status && i < cell->states; i++) {
        status = flm_cells_get(cell, i, &state[i]);
        if (!status && !isfinite(state[i]))
            status = flm_fail(FLM_ERROR_NUMERICAL,
                              "%s: %s is not finite after prepacing; try a shorter step",
                              model->info.name, model->states[i].name);
    }
    flm_cells_destroy(cell);
    flm_context_destroy(host);
    return status;
}
