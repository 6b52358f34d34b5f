/* A wave crosses the slab of Niederer et al. (2011), here on a coarse mesh of tetrahedra. */
#include "check.h"

#include <fulmen/fulmen.h>

int main(void) {
    flm_context *context;
    flm_grid *grid;
    flm_model *model;
    check(flm_context_create(NULL, &context));
    check(
        flm_grid_box(&(flm_box){FLM_TETRAHEDRON, .cells = {40, 14, 6}, .size = {20, 7, 3}}, &grid));
    check(flm_model_load("tentusscher2006-epi", NULL, &model));

    flm_monodomain *slab;
    const flm_monodomain_options options = {.step = 0.01, .fibre = {1, 0, 0}};
    const flm_region muscle = {.model = model, .conductivity = {0.1334177, 0.0176062}};
    const flm_selection corner = {.box = (const double[]){0, 0, 0, 1.5, 1.5, 1.5}};
    const flm_stimulus pulse = {.duration = 2, .amplitude = 35.714};
    /* A simulated GPU has time only for the corner that is stimulated. */
    const bool brief = getenv("FULMEN_TEST_SMALL");
    check(flm_monodomain_create(context, grid, &options, &slab));
    check(flm_monodomain_add_region(slab, NULL, &muscle));
    check(flm_monodomain_add_stimulus(slab, &corner, &pulse));
    check(flm_monodomain_add_probe(slab, brief ? (double[]){0, 0, 0} : (double[]){20, 7, 3}));
    check(flm_monodomain_start(slab));

    double activation;
    check(flm_monodomain_advance(slab, brief ? 1.3 : 56));
    check(flm_monodomain_map(slab, FLM_MAP_ACTIVATION, 0, NULL, &activation));

    flm_monodomain_destroy(slab);
    flm_model_destroy(model);
    flm_grid_destroy(grid);
    flm_context_destroy(context);
    return expect("activation of the corner in ms", activation, brief ? 1.238 : 54.527, 0.1);
}
