/* Between dof values and points in space, on the host. */
#include "dofhandler/dofs.h"

#include "mesh/locate.h"
#include "src/core/memory.h"

#include <math.h>
#include <string.h>

/* A point counts as inside a cell up to this share of the cell's size. */
static const double inside_tolerance = 1e-6;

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

/* Kept with the field, for callers who ask for one point at a time. */
static flm_status prepare_locator(flm_dofs *dofs, int f) {
    if (dofs->fields[f].locator) return FLM_OK;
    int32_t *cells, count = 0;
    FLM_TRY(FLM_NEW(cells, dofs->grid->cell_count));
    for (flm_cell_walk walk = {.field = f}; flm_next_cell(dofs, &walk);) cells[count++] = walk.cell;
    const flm_status status =
        flm_locator_create(dofs->grid, count, cells, &dofs->fields[f].locator);
    free(cells);
    return status;
}

static flm_status evaluate_at(flm_dofs *dofs, int f, const double *values, const double x[3],
                              double *result) {
    const flm_location location = flm_locator_find(dofs->fields[f].locator, x);
    const bool inside = location.cell >= 0 && location.distance <= inside_tolerance * location.size;
    for (int c = 0; c < dofs->fields[f].components; c++) result[c] = inside ? 0 : NAN;
    if (!inside) return FLM_OK;
    flm_cell_place place;
    FLM_TRY(flm_dofs_place(dofs, location.cell, &place));
    const flm_basis *basis = place.subdomain->bases[f];
    const int32_t *row = flm_subdomain_row(place.subdomain, f, place.index);
    double weights[FLM_MAX_SITES];
    flm_basis_tabulate(basis, 1, location.xi, weights, NULL);
    for (int i = 0; i < basis->count; i++)
        for (int c = 0; c < dofs->fields[f].components; c++)
            result[c] += weights[i] * values[row[i] + c];
    return FLM_OK;
}

flm_status flm_dofs_evaluate(flm_dofs *dofs, const char *field, const double *values, int64_t count,
                             const double *points, double *results) {
    int f;
    FLM_TRY(flm_dofs_find_field(dofs, field, &f));
    if (count < 0) return flm_fail(FLM_ERROR_ARGUMENT, "the number of points is negative");
    if (!count) return FLM_OK;
    FLM_REQUIRE(values);
    FLM_REQUIRE(points);
    FLM_REQUIRE(results);
    FLM_TRY(prepare_locator(dofs, f));
    for (int64_t i = 0; i < count; i++)
        FLM_TRY(
            evaluate_at(dofs, f, values, points + 3 * i, results + i * dofs->fields[f].components));
    return FLM_OK;
}
