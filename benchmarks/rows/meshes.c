/* read-mesh: loading tetrahedra from text, with all the checks. The size is the number of cells. */
#include "benchmarks/bench.h"
#include "mesh/geometry.h"
#include "src/core/memory.h"
#include "src/core/text.h"

#include <ftw.h>
#include <stdio.h>

enum { STANDARD_CELLS = 5000000 };

static const char *const formats[] = {"msh", "pts", "vtu", NULL};

typedef struct {
    char *path;
    flm_grid *grid;
} reading;

static flm_status drop_grid(void *data) {
    reading *job = data;
    flm_grid_destroy(job->grid);
    job->grid = NULL;
    return FLM_OK;
}

static flm_status read_grid(void *data) {
    reading *job = data;
    return flm_grid_read(job->path, NULL, &job->grid);
}

/* The unit cube, whose coordinates mostly need all 17 digits. */
static flm_status write_cube(int64_t cells, const char *path, int64_t *written) {
    const int32_t side = (int32_t)ceil(cbrt((double)cells / 6) - 1e-9);
    flm_grid *grid;
    FLM_TRY(flm_grid_box(&(flm_box){.shape = FLM_TETRAHEDRON, .cells = {side, side, side}}, &grid));
    *written = grid->cell_count;
    const flm_status status = flm_grid_write(grid, path);
    flm_grid_destroy(grid);
    return status;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static flm_status run(const bench_row *row, const bench_settings *settings, bench_result *result) {
    char folder[] = P_tmpdir "/fulmen-bench-XXXXXX";
    if (!mkdtemp(folder)) return flm_fail(FLM_ERROR_OUTPUT, "cannot make a folder in " P_tmpdir);
    reading job = {0};
    flm_status status = flm_string_printf(&job.path, "%s/cube.%s", folder,
                                          row->variants[FLM_MAX(settings->variant, 0)]);
    if (!status)
        status =
            write_cube(settings->size ? settings->size : STANDARD_CELLS, job.path, &result->size);
    if (!status)
        status = bench_measure(settings, drop_grid, read_grid, &job, (double)result->size, result);
    for (int32_t cell = 0; !status && cell < job.grid->cell_count; cell++)
        if (flm_cell_is_top(job.grid, cell)) result->check += flm_cell_measure(job.grid, cell);
    result->expected = 1;
    result->tolerance = 1e-8;
    drop_grid(&job);
    free(job.path);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return status;
}

const bench_row bench_mesh_rows[] = {
    {.name = "read-mesh",
     .unit = "cells/s",
     .small_size = 6000,
     .variants = formats,
     .double_only = true,
     .run = run},
    {0},
};
