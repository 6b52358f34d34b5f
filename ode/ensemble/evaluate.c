#include "ode/ensemble/evaluate.h"

#include "ode/ensemble/ensemble.h"
#include "src/core/memory.h"

flm_ensemble_traits flm_ensemble_traits_of(const flm_ensemble *ensemble) {
    const flm_problem *problem = &ensemble->problem;
    return (flm_ensemble_traits){.context = ensemble->context,
                                 .mass = problem->mass,
                                 .has_noise = problem->functions[FLM_NOISE],
                                 .has_hooks_or_events =
                                     problem->events || flm_problem_has_hooks(problem)};
}

static flm_status compile(const flm_ensemble *ensemble, bool jacobian, flm_kernel *kernel) {
    if (jacobian && ensemble->problem.states > FLM_MAX_STIFF_STATES)
        return flm_fail(FLM_ERROR_LIMIT, "%d states are past the limit of %d for a Jacobian",
                        ensemble->problem.states, FLM_MAX_STIFF_STATES);
    flm_source source = {.name = "evaluate", .precision = ensemble->info.precision};
    flm_source_define(&source, "FLM_WANTS_JACOBIAN", jacobian);
    flm_problem_write(
        &ensemble->problem,
        (flm_problem_use){.evaluations = 1, .jacobian = jacobian, .gpu = ensemble->context->gpu},
        &source);
    flm_source_include(&source, "ode/ensemble/kernels/evaluate.c");
    return flm_kernel_build(ensemble->context, &source, "flm_ensemble_evaluate", kernel);
}

static flm_status evaluate(flm_ensemble *ensemble, bool jacobian, double time, const void *u,
                           void *result) {
    const flm_array *parameters = &ensemble->arrays[FLM_ARRAY_PARAMETERS];
    if (parameters->residence != FLM_ON_THE_DEVICE)
        return flm_fail(FLM_ERROR_MEMORY, "the ensemble's parameters do not fit on the device");
    flm_kernel *kernel = jacobian ? &ensemble->jacobian : &ensemble->rates;
    if (!kernel->function) FLM_TRY(compile(ensemble, jacobian, kernel));
    const flm_evaluate_arguments arguments = {.count = ensemble->info.trajectories,
                                              .parameters = parameters->table,
                                              .shared = ensemble->shared,
                                              .u = u,
                                              .result = result,
                                              .time =
                                                  flm_scalar_of(ensemble->info.precision, time)};
    const int64_t teams = flm_divide_up(arguments.count, kernel->info.lanes);
    return flm_kernel_launch(kernel, (flm_launch){.teams = teams, .arguments = &arguments});
}

flm_status flm_ensemble_rates(flm_ensemble *ensemble, double time, const void *u, void *rates) {
    return evaluate(ensemble, false, time, u, rates);
}

flm_status flm_ensemble_jacobian(flm_ensemble *ensemble, double time, const void *u, void *blocks) {
    return evaluate(ensemble, true, time, u, blocks);
}
