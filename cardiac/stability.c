/* The longest stable step of explicit diffusion: 2 over the largest eigenvalue of W = K / M.
 *
 * For any positive x, that eigenvalue is at most the largest (|W| x)_i / x_i (Collatz and
 * Wielandt). x = 1 gives Gershgorin's bound, and power iterations tighten it, always safely. */
#include "cardiac/simulation.h"
#include "mesh/geometry.h"

enum { MAX_SUBSTEPS = 16, ITERATIONS = 24 };

int flm_diffusion_substeps(const flm_monodomain *monodomain, int32_t span) {
    const double stable = monodomain->diffusion.stable_step;
    return stable > 0 ? (int)fmax(1, ceil(span * monodomain->options.step / stable)) : 1;
}

typedef struct {
    double bound; /* of the eigenvalue */
    double peak;  /* the largest entry of |W| x, which is at the worst row */
    int32_t worst_row;
} estimate;

static estimate multiply(const flm_monodomain *monodomain, const double *x, double *product) {
    const flm_setup *setup = &monodomain->setup;
    estimate found = {0};
    for (int32_t row = 0; row < monodomain->owned; row++) {
        double sum = 0, mass = 0;
        for (int32_t k = setup->offsets[row]; k < setup->offsets[row + 1]; k++) {
            sum += fabs(setup->stiffness[k]) * x[setup->columns[k]];
            mass += setup->mass[k];
        }
        product[row] = sum / mass;
        found.bound = fmax(found.bound, product[row] / x[row]);
        if (product[row] > found.peak) found = (estimate){found.bound, product[row], row};
    }
    return found;
}

/* The halo works on vectors of the device. */
static flm_status share(flm_monodomain *monodomain, double *x) {
    if (monodomain->ranks->count == 1) return FLM_OK;
    flm_vector *vector = monodomain->split[0];
    FLM_TRY(flm_ranks_agree(monodomain->ranks, flm_vector_set(vector, x)));
    FLM_TRY(monodomain->halo->update(monodomain->halo, vector));
    return flm_ranks_agree(monodomain->ranks, flm_vector_get(vector, x));
}

static flm_status refuse(const flm_monodomain *monodomain, int32_t row) {
    const flm_setup *setup = &monodomain->setup;
    const int32_t node = setup->row_nodes[row];
    int32_t worst = 0;
    double smallest = INFINITY, centre[3];
    for (int32_t cell = 0; cell < setup->tissue->cell_count; cell++)
        for (int i = 0; i < flm_cell_reference(setup->tissue, cell)->corner_count; i++) {
            if (flm_cell_nodes(setup->tissue, cell)[i] != node) continue;
            const double measure = flm_cell_measure(setup->tissue, cell);
            if (measure < smallest) smallest = measure, worst = cell;
        }
    flm_cell_centre(setup->tissue, worst, centre);
    char name[64] = "the one";
    if (monodomain->ranks->count == 1)
        flm_format(name, sizeof name, "cell %d", setup->tissue_cells[worst]);
    return flm_fail(
        FLM_ERROR_ARGUMENT,
        "explicit diffusion is stable only for steps up to %.2g ms, so a step of %g ms "
        "would need %.0f sub-steps, and the limit is %d. The worst cell is %s at (%.4g, "
        "%.4g, %.4g), by node %" PRId64 "; use backward Euler, or improve the mesh",
        monodomain->diffusion.stable_step, monodomain->options.step,
        ceil(monodomain->options.step / monodomain->diffusion.stable_step), MAX_SUBSTEPS, name,
        centre[0], centre[1], centre[2], monodomain->ids[row]);
}

static flm_status iterate(flm_monodomain *monodomain, double *x, double *product) {
    double *stable = &monodomain->diffusion.stable_step;
    for (int32_t row = 0; row < monodomain->rows; row++) x[row] = 1;
    for (int iteration = 1;; iteration++) {
        const estimate own = multiply(monodomain, x, product);
        double all[2] = {own.bound, own.peak};
        FLM_TRY(flm_tissue_reduce(monodomain, FLM_OK, FLM_MAXIMUM, all, 2));
        *stable = fmax(*stable, 2 / all[0]);
        if (*stable >= monodomain->options.max_step) return FLM_OK;
        if (iteration == ITERATIONS) {
            const bool too_many = monodomain->options.step > MAX_SUBSTEPS * *stable;
            return too_many && own.peak == all[1] ? refuse(monodomain, own.worst_row) : FLM_OK;
        }
        for (int32_t row = 0; row < monodomain->owned; row++)
            x[row] = fmax(product[row] / all[1], 1e-30);
        FLM_TRY(share(monodomain, x));
    }
}

flm_status flm_stability_find(flm_monodomain *monodomain) {
    if (monodomain->options.diffusion != FLM_DIFFUSION_EXPLICIT) return FLM_OK;
    double *x;
    flm_status status =
        flm_ranks_agree(monodomain->ranks, FLM_NEW(x, 2 * (int64_t)monodomain->rows));
    if (!status) status = iterate(monodomain, x, x + monodomain->rows);
    free(x);
    FLM_TRY(flm_ranks_agree(monodomain->ranks, status));
    const int substeps = flm_diffusion_substeps(monodomain, 1);
    if (substeps > 1)
        flm_notify(
            flm_tissue_listener(monodomain),
            "explicit diffusion is stable up to %.2g ms, and takes %d sub-steps in each step",
            monodomain->diffusion.stable_step, substeps);
    return FLM_OK;
}
