/* The diffusion step: its matrices on the device and, unless it is explicit, its solve. */
#include "src/linalg/slices.h"

#include "cardiac/simulation.h"

enum { MAX_ITERATIONS = 2000 };

/* mV in a step: a residual that is too small to matter, however little diffusion there is. */
static const double negligible = 1e-9;

static double implicit_share(const flm_monodomain *monodomain) {
    return monodomain->options.diffusion == FLM_DIFFUSION_CRANK_NICOLSON ? 0.5 : 1;
}

/* A solve gives a small change of V to a few digits, so single precision serves a run in double
 * too, and halves the memory that the solver streams through. That ends where a sliver's stiffness
 * would round its mass away. */
flm_status flm_diffusion_choose_precision(flm_monodomain *monodomain) {
    const flm_monodomain_options *options = &monodomain->options;
    const flm_setup *setup = &monodomain->setup;
    double ratio = 0;
    for (int32_t row = 0; row < monodomain->owned; row++)
        for (int32_t k = setup->offsets[row]; k < setup->offsets[row + 1]; k++)
            if (setup->columns[k] == row)
                ratio = fmax(ratio, options->max_step * setup->stiffness[k] / setup->mass[k]);
    FLM_TRY(flm_tissue_reduce(monodomain, FLM_OK, FLM_MAXIMUM, &ratio, 1));
    const bool single_serves =
        options->linear == FLM_LINEAR_CG && options->tolerance >= 1e-4 && ratio < 1e4;
    monodomain->diffusion.precision = single_serves ? FLM_SINGLE : options->precision;
    return FLM_OK;
}

/* Takes over the pattern's arrays. */
static flm_status create_matrix(const flm_monodomain *monodomain, flm_precision precision,
                                int32_t *offsets, int32_t *columns, const double *values,
                                flm_matrix **matrix) {
    flm_pattern *pattern;
    FLM_TRY(flm_pattern_adopt(monodomain->context, monodomain->rows, offsets, columns, &pattern));
    const flm_status status = flm_matrix_from_pattern(pattern, precision, matrix);
    flm_pattern_release(pattern);
    return status ? status : flm_matrix_set(*matrix, values);
}

static void copy_coupling(const flm_monodomain *monodomain, int32_t *offsets, int32_t *columns,
                          double *values) {
    const flm_setup *setup = &monodomain->setup;
    const bool divided = monodomain->options.diffusion == FLM_DIFFUSION_EXPLICIT;
    for (int32_t row = 0, end = 0; row < monodomain->rows; row++) {
        double mass = 0;
        for (int32_t k = setup->offsets[row]; k < setup->offsets[row + 1]; k++)
            mass += setup->mass[k];
        for (int32_t k = setup->offsets[row]; k < setup->offsets[row + 1]; k++) {
            if (setup->columns[k] == row || setup->stiffness[k] == 0) continue;
            columns[end] = setup->columns[k];
            values[end++] = setup->stiffness[k] / (divided ? mass : 1);
        }
        offsets[row + 1] = end;
    }
}

static flm_status create_coupling(flm_monodomain *monodomain) {
    const int32_t entries = monodomain->setup.offsets[monodomain->rows];
    int32_t *offsets = NULL, *columns = NULL;
    double *values;
    flm_matrix *matrix = NULL;
    flm_status status = FLM_NEW(values, entries);
    if (!status) status = FLM_NEW(offsets, monodomain->rows + 1);
    if (!status) status = FLM_NEW(columns, entries);
    if (status) {
        free(offsets);
    } else {
        copy_coupling(monodomain, offsets, columns, values);
        status = create_matrix(monodomain, monodomain->options.precision, offsets, columns, values,
                               &matrix);
    }
    free(values);
    if (!status)
        status = flm_slices_create(matrix, monodomain->owned, monodomain->lanes,
                                   &monodomain->diffusion.coupling);
    flm_matrix_destroy(matrix);
    return status;
}

static flm_status create_vector(const flm_monodomain *monodomain, int32_t size,
                                const double *values, flm_vector **vector) {
    FLM_TRY(flm_vector_create(monodomain->context, monodomain->diffusion.precision, size, vector));
    return values ? flm_vector_set(*vector, values) : FLM_OK;
}

/* Sets the matrix from its two parts, in the same way whichever span it had before. */
static flm_status combine(flm_monodomain *monodomain, int32_t span) {
    flm_diffusion_step *diffusion = &monodomain->diffusion;
    flm_vector sum = *diffusion->mass;
    sum.values = diffusion->matrix->values;
    const double factor = implicit_share(monodomain) * span * monodomain->options.step;
    diffusion->matrix_span = span;
    FLM_TRY(flm_vector_combine(factor, diffusion->stiffness, 0, &sum));
    return flm_vector_combine(1, diffusion->mass, 1, &sum);
}

static flm_status create_system(flm_monodomain *monodomain) {
    flm_setup *setup = &monodomain->setup;
    flm_diffusion_step *diffusion = &monodomain->diffusion;
    const int32_t entries = setup->offsets[monodomain->rows];
    FLM_TRY(create_vector(monodomain, monodomain->rows, NULL, &diffusion->right_side));
    for (int i = 0; i < FLM_HISTORY; i++)
        FLM_TRY(create_vector(monodomain, monodomain->rows, NULL, &diffusion->increments[i]));
    FLM_TRY(create_vector(monodomain, entries, setup->mass, &diffusion->mass));
    FLM_TRY(create_vector(monodomain, entries, setup->stiffness, &diffusion->stiffness));
    int32_t *offsets = setup->offsets, *columns = setup->columns;
    setup->offsets = setup->columns = NULL;
    FLM_TRY(create_matrix(monodomain, monodomain->diffusion.precision, offsets, columns,
                          setup->mass, &diffusion->matrix));
    return combine(monodomain, 1);
}

static void release_system(flm_diffusion_step *diffusion) {
    flm_matrix_destroy(diffusion->matrix);
    flm_vector_destroy(diffusion->mass);
    flm_vector_destroy(diffusion->stiffness);
    diffusion->matrix = NULL;
    diffusion->mass = diffusion->stiffness = NULL;
}

flm_status flm_diffusion_start(flm_monodomain *monodomain) {
    const flm_status status = create_coupling(monodomain);
    if (monodomain->options.diffusion == FLM_DIFFUSION_EXPLICIT) return status;
    FLM_TRY(flm_ranks_agree(monodomain->ranks, status ? status : create_system(monodomain)));
    const flm_linear_system system = {.matrix = monodomain->diffusion.matrix,
                                      .ranks = monodomain->ranks,
                                      .halo = monodomain->halo,
                                      .owned = monodomain->owned,
                                      .tolerance = monodomain->options.tolerance,
                                      .floor = negligible,
                                      .max_iterations = MAX_ITERATIONS,
                                      .constant = monodomain->longest_span == 1,
                                      .fused_product = monodomain->options.fused_product};
    flm_linear_solver **solver = &monodomain->diffusion.solver;
    FLM_TRY(monodomain->options.linear == FLM_LINEAR_PETSC
                ? monodomain->ranks->create_solver(&system, solver)
                : flm_cg_create(&system, solver));
    if (system.constant) release_system(&monodomain->diffusion);
    return FLM_OK;
}

/* The weight of an earlier increment in the guess: the rate of diffusion is extrapolated by a
 * polynomial through the ends of the earlier steps. */
static double weight_of(const int32_t spans[FLM_HISTORY], int which, int32_t span) {
    if (!spans[which]) return 0;
    double ages[FLM_HISTORY] = {span}, weight = (double)span / spans[which];
    for (int i = 1; i < FLM_HISTORY; i++) ages[i] = ages[i - 1] + spans[i - 1];
    for (int i = 0; i < FLM_HISTORY && spans[i]; i++)
        if (i != which) weight *= ages[i] / (ages[i] - ages[which]);
    return weight;
}

flm_status flm_diffusion_solve(flm_monodomain *monodomain, const flm_vector *voltage,
                               int32_t span) {
    flm_diffusion_step *diffusion = &monodomain->diffusion;
    const flm_precision precision = monodomain->options.precision;
    if (span != diffusion->matrix_span) {
        FLM_TRY(combine(monodomain, span));
        FLM_TRY(diffusion->solver->refresh(diffusion->solver));
    }
    flm_system_arguments arguments = {.coupling = diffusion->coupling,
                                      .voltage = voltage->values,
                                      .step =
                                          flm_scalar_of(precision, span * monodomain->options.step),
                                      .right_side = diffusion->right_side->values};
    for (int i = 0; i < FLM_HISTORY; i++) {
        arguments.increments[i] = diffusion->increments[i]->values;
        arguments.weights[i] = flm_scalar_of(precision, weight_of(diffusion->spans, i, span));
    }
    memmove(diffusion->spans + 1, diffusion->spans, (FLM_HISTORY - 1) * sizeof span);
    diffusion->spans[0] = span;
    FLM_TRY(flm_tissue_launch(monodomain, FLM_POSE, diffusion->coupling.count, &arguments));
    int64_t iterations = 0;
    FLM_TRY(diffusion->solver->solve(diffusion->solver, diffusion->right_side,
                                     diffusion->increments[0], &iterations));
    monodomain->iterations += iterations;
    return FLM_OK;
}

void flm_diffusion_destroy(flm_monodomain *monodomain) {
    flm_diffusion_step *diffusion = &monodomain->diffusion;
    if (diffusion->solver) diffusion->solver->destroy(diffusion->solver);
    release_system(diffusion);
    flm_vector_destroy(diffusion->right_side);
    for (int i = 0; i < FLM_HISTORY; i++) flm_vector_destroy(diffusion->increments[i]);
    flm_slices_destroy(monodomain->context, &diffusion->coupling);
}
