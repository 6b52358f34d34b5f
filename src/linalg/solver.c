/* Conjugate gradients behind the public interface. */
#include "src/core/memory.h"
#include "src/linalg/ranks.h"

struct flm_solver {
    const flm_matrix *matrix; /* which `cg` keeps alive */
    flm_linear_solver *cg;
};

flm_status flm_solver_create_sized(flm_matrix *matrix, const flm_solver_options *given, size_t size,
                                   flm_solver **solver) {
    FLM_REQUIRE(solver);
    *solver = NULL;
    FLM_REQUIRE(matrix);
    flm_solver_options options;
    FLM_TRY(flm_options_read(&options, sizeof options, given, size));
    if (!(options.tolerance >= 0 && options.tolerance < 1))
        return flm_fail(FLM_ERROR_ARGUMENT, "tolerance is %g; use one between 0 and 1",
                        options.tolerance);
    if (options.max_iterations < 0)
        return flm_fail(FLM_ERROR_ARGUMENT, "max_iterations is negative");
    if (!options.tolerance) options.tolerance = matrix->precision == FLM_SINGLE ? 1e-6 : 1e-10;

    const flm_linear_system system = {.matrix = matrix,
                                      .ranks = flm_ranks_retain(NULL),
                                      .owned = matrix->pattern->rows,
                                      .tolerance = options.tolerance,
                                      .max_iterations =
                                          options.max_iterations ? options.max_iterations : 10000};
    flm_linear_solver *cg;
    FLM_TRY(flm_cg_create(&system, &cg));
    if (FLM_NEW(*solver, 1)) {
        cg->destroy(cg);
        return FLM_ERROR_MEMORY;
    }
    **solver = (flm_solver){matrix, cg};
    return FLM_OK;
}

void flm_solver_destroy(flm_solver *solver) {
    if (solver) solver->cg->destroy(solver->cg);
    free(solver);
}

flm_status flm_solver_solve(flm_solver *solver, const flm_vector *b, flm_vector *x,
                            int64_t *iterations) {
    FLM_REQUIRE(solver);
    const flm_pattern *pattern = solver->matrix->pattern;
    FLM_TRY(flm_vector_check(b, "b", pattern->context, solver->matrix->precision, pattern->rows));
    FLM_TRY(flm_vector_check(x, "x", pattern->context, solver->matrix->precision, pattern->rows));
    FLM_TRY(solver->cg->refresh(solver->cg));
    FLM_TRY(solver->cg->solve(solver->cg, b, x, iterations));
    return flm_context_wait(pattern->context);
}
