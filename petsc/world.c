#include "petsc/world.h"

#include "mesh/grid.h"
#include "petsc/spread.h"

/* PETSc keeps the pointers. */
static char **arguments;

static PetscErrorCode start(int count, flm_ranks **ranks) {
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    PetscCall(PetscInitialize(&count, &arguments, NULL, NULL));
    return flm_petsc_ranks_create(PETSC_COMM_WORLD, ranks);
}

flm_status flm_world_start(const char *const *options, int count, flm_ranks **ranks) {
    /* The commands have their own handlers of signals. */
    static const char *const first[] = {"fulmen", "-no_signal_handler"};
    FLM_TRY(FLM_NEW(arguments, FLM_LENGTH(first) + count + 1));
    for (int i = 0; i < FLM_LENGTH(first) + count; i++)
        arguments[i] = (char *)(i < FLM_LENGTH(first) ? first[i] : options[i - FLM_LENGTH(first)]);
    return flm_petsc_status(start(FLM_LENGTH(first) + count, ranks));
}

void flm_world_stop(void) {
    if (PetscInitializeCalled) (void)PetscFinalize();
    free(arguments);
    arguments = NULL;
}

flm_status flm_world_context(const flm_ranks *ranks, flm_context_options options,
                             flm_context **context) {
    if (ranks->rank) options.notice = NULL;
    return ranks->count > 1 ? flm_spread_context(ranks, options, context)
                            : flm_context_create(&options, context);
}

flm_status flm_world_distribute(const flm_ranks *ranks, flm_grid *grid, flm_grid **part) {
    return flm_spread_grid(ranks, grid, FLM_PARTS_OVERLAP, part);
}
