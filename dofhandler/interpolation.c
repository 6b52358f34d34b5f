/* Between dof values and points in space, on the host. */
#include "dofhandler/dofs.h"

#include "mesh/locate.h"
#include "src/core/memory.h"

#include <math.h>
#include <string.h>

void flm_dofs_visit_sites(const flm_dofs *dofs, int field, uint8_t *skip, flm_site_visitor visit,
                          void *data) {
    const flm_grid *grid = dofs->grid;
    double weights[FLM_MAX_SITES][FLM_MAX_CELL_NODES];
    int type = -1;
    for (flm_cell_walk walk = {.field = field}; flm_next_cell(dofs, &walk);) {
        if (type != grid->types[walk.cell]) {
            type = grid->types[walk.cell];
            for (int i = 0; i < walk.basis->count; i++)
                flm_cell_type_evaluate(type, walk.basis->sites[i].point, weights[i], NULL);
        }
        const int32_t *nodes = flm_cell_nodes(grid, walk.cell);
        for (int i = 0; i < walk.basis->count; i++) {
            if (skip[walk.site_dofs[i]]) continue;
            skip[walk.site_dofs[i]] = 1;
            double x[3] = {0};
            for (int k = 0; k < flm_cell_types[type].node_count; k++)
                for (int j = 0; j < 3; j++)
                    x[j] += weights[i][k] * flm_node_position(grid, nodes[k])[j];
            visit(walk.site_dofs[i], x, data);
        }
    }
}

static flm_status visit_all_sites(const flm_dofs *dofs, int field, flm_site_visitor visit,
                                  void *data) {
    uint8_t *skip;
    FLM_TRY(FLM_NEW(skip, dofs->count));
    flm_dofs_visit_sites(dofs, field, skip, visit, data);
    free(skip);
    return FLM_OK;
}

static void store_position(int32_t dof, const double x[3], void *coordinates) {
    memcpy((double *)coordinates + 3 * (int64_t)dof, x, 3 * sizeof *x);
}

flm_status flm_dofs_coordinates(flm_dofs *dofs, double *coordinates) {
    FLM_REQUIRE(coordinates);
    FLM_TRY(flm_dofs_close(dofs));
    for (int f = 0; f < dofs->field_count; f++)
        FLM_TRY(visit_all_sites(dofs, f, store_position, coordinates));
    for (int32_t dof = 0; dof < dofs->count; dof++)
        if (dofs->site_fields[dof] < 0)
            store_position(dof, coordinates + 3 * (int64_t)(dof - 1), coordinates);
    return FLM_OK;
}

typedef struct {
    flm_point_function function;
    void *data;
    double *values;
} interpolation;

static void store_value(int32_t dof, const double x[3], void *data) {
    const interpolation *task = data;
    task->function(x, task->values + dof, task->data);
}

flm_status flm_dofs_interpolate(flm_dofs *dofs, const char *field, flm_point_function function,
                                void *data, double *values) {
    FLM_REQUIRE(function);
    FLM_REQUIRE(values);
    int f;
    FLM_TRY(flm_dofs_find_field(dofs, field, &f));
    return visit_all_sites(dofs, f, store_value, &(interpolation){function, data, values});
}
