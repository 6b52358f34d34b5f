/* A DMPlex's cells and labels as a grid. */
#include "mesh/grid.h"
#include "petsc/common.h"

#include <petscdmplex.h>
#include <petscsf.h>
#include <string.h>

typedef struct {
    DM dm;
    PetscInt first_cell, end_cell, first_vertex, end_vertex;
    int32_t *cell_of; /* the grid's number for each of the DM's cells; -1 for another rank's */
    flm_grid *grid;
} conversion;

static PetscErrorCode shape_of(DMPolytopeType type, flm_shape *shape) {
    static const DMPolytopeType types[FLM_SHAPE_COUNT] = {
        DM_POLYTOPE_SEGMENT,     DM_POLYTOPE_TRIANGLE,   DM_POLYTOPE_QUADRILATERAL,
        DM_POLYTOPE_TETRAHEDRON, DM_POLYTOPE_HEXAHEDRON, DM_POLYTOPE_TRI_PRISM,
        DM_POLYTOPE_PYRAMID};
    for (*shape = 0; (int)*shape < FLM_SHAPE_COUNT; ++*shape)
        if (types[*shape] == type) return PETSC_SUCCESS;
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP, "Fulmen has no cells of type %s",
            DMPolytopeTypes[type]);
}

/* The nodes in a point's closure. */
static PetscErrorCode corners_of(const conversion *c, PetscInt point,
                                 PetscInt corners[FLM_MAX_CORNERS], int *count) {
    PetscInt size, *closure = NULL;
    PetscCall(DMPlexGetTransitiveClosure(c->dm, point, PETSC_TRUE, &size, &closure));
    *count = 0;
    for (PetscInt i = 0; i < 2 * size && *count < FLM_MAX_CORNERS; i += 2)
        if (closure[i] >= c->first_vertex && closure[i] < c->end_vertex)
            corners[(*count)++] = closure[i] - c->first_vertex;
    return DMPlexRestoreTransitiveClosure(c->dm, point, PETSC_TRUE, &size, &closure);
}

static PetscErrorCode read_cells(conversion *c, flm_grid_arrays *arrays, flm_shape *shapes,
                                 int32_t *cells) {
    IS numbering;
    const PetscInt *numbers;
    PetscCall(DMPlexGetCellNumbering(c->dm, &numbering));
    PetscCall(ISGetIndices(numbering, &numbers));
    for (PetscInt cell = c->first_cell; cell < c->end_cell; cell++) {
        const bool ours = numbers[cell - c->first_cell] >= 0;
        c->cell_of[cell - c->first_cell] = ours ? arrays->cell_count++ : -1;
        if (!ours) continue;
        DMPolytopeType type;
        PetscInt corners[FLM_MAX_CORNERS];
        int count;
        PetscCall(DMPlexGetCellType(c->dm, cell, &type));
        PetscCall(shape_of(type, shapes++));
        PetscCall(corners_of(c, cell, corners, &count));
        PetscCall(DMPlexInvertCell(type, corners));
        for (int k = 0; k < count; k++) *cells++ = (int32_t)corners[k];
    }
    return ISRestoreIndices(numbering, &numbers);
}

static PetscErrorCode read_positions(const conversion *c, double *coordinates) {
    PetscSection section;
    Vec vector;
    const PetscScalar *values;
    PetscInt dimension, size;
    PetscBool periodic;
    PetscCall(DMGetCoordinateDim(c->dm, &dimension));
    PetscCall(DMGetCoordinateSection(c->dm, &section));
    PetscCall(DMGetCoordinatesLocal(c->dm, &vector));
    PetscCall(DMGetCoordinatesLocalized(c->dm, &periodic));
    PetscCall(VecGetLocalSize(vector, &size));
    PetscCheck(
        !periodic && dimension <= 3 && size == dimension * (c->end_vertex - c->first_vertex),
        PETSC_COMM_SELF, PETSC_ERR_SUP,
        "the DMPlex is periodic or curved; Fulmen takes one with a position at each vertex alone");
    PetscCall(VecGetArrayRead(vector, &values));
    for (PetscInt vertex = c->first_vertex; vertex < c->end_vertex; vertex++, coordinates += 3) {
        PetscInt offset;
        PetscCall(PetscSectionGetOffset(section, vertex, &offset));
        PetscCall(PetscArraycpy(coordinates, values + offset, dimension));
    }
    return VecRestoreArrayRead(vector, &values);
}

static PetscErrorCode read_ownership(const conversion *c, int rank, int64_t *ids, int32_t *owners) {
    IS numbering;
    const PetscInt *numbers;
    PetscCall(DMPlexGetVertexNumbering(c->dm, &numbering));
    PetscCall(ISGetIndices(numbering, &numbers));
    for (PetscInt i = 0; i < c->end_vertex - c->first_vertex; i++) {
        ids[i] = numbers[i] < 0 ? -(numbers[i] + 1) : numbers[i];
        owners[i] = rank;
    }
    PetscSF points;
    PetscInt count;
    const PetscInt *leaves;
    const PetscSFNode *roots;
    PetscCall(DMGetPointSF(c->dm, &points));
    PetscCall(PetscSFGetGraph(points, NULL, &count, &leaves, &roots));
    for (PetscInt i = 0; i < count; i++) {
        const PetscInt point = leaves ? leaves[i] : i;
        if (point >= c->first_vertex && point < c->end_vertex)
            owners[point - c->first_vertex] = (int32_t)roots[i].rank;
    }
    return ISRestoreIndices(numbering, &numbers);
}

static PetscErrorCode create_grid(conversion *c, const flm_ranks *ranks) {
    const PetscInt nodes = c->end_vertex - c->first_vertex, count = c->end_cell - c->first_cell;
    double *coordinates;
    int64_t *ids;
    int32_t *owners, *cells;
    flm_shape *shapes;
    PetscCall(PetscCalloc5(3 * (size_t)nodes, &coordinates, nodes, &ids, nodes, &owners,
                           FLM_MAX_CORNERS * (size_t)count, &cells, count, &shapes));
    flm_grid_arrays arrays = {.node_count = (int32_t)nodes,
                              .coordinates = coordinates,
                              .cells = cells,
                              .shapes = shapes,
                              .global_ids = ids,
                              .owners = ranks->count > 1 ? owners : NULL,
                              .rank = ranks->rank};
    PetscCall(read_positions(c, coordinates));
    PetscCall(read_ownership(c, ranks->rank, ids, owners));
    PetscCall(read_cells(c, &arrays, shapes, cells));
    const flm_status status = flm_ranks_agree(ranks, flm_grid_create(&arrays, &c->grid));
    PetscCall(PetscFree5(coordinates, ids, owners, cells, shapes));
    return flm_petsc_check(status);
}

/* The point as a facet of a cell at it. Of an inner one, only the first cell gives a pair. */
static PetscErrorCode find_facet(const conversion *c, PetscInt point, int32_t pair[2],
                                 bool *found) {
    PetscInt corners[FLM_MAX_CORNERS], sides;
    const PetscInt *cells;
    int count;
    PetscCall(corners_of(c, point, corners, &count));
    PetscCall(DMPlexGetSupportSize(c->dm, point, &sides));
    PetscCall(DMPlexGetSupport(c->dm, point, &cells));
    *found = false;
    for (PetscInt side = 0; side < sides && !*found; side++) {
        if (cells[side] >= c->end_cell || (pair[0] = c->cell_of[cells[side] - c->first_cell]) < 0)
            continue;
        const flm_reference_cell *shape = flm_cell_reference(c->grid, pair[0]);
        for (int f = 0; f < shape->facet_count && !*found; f++) {
            int matches = 0;
            for (int k = 0; k < shape->facets[f].corner_count; k++)
                for (int i = 0; i < count; i++)
                    matches +=
                        flm_cell_nodes(c->grid, pair[0])[shape->facets[f].corners[k]] == corners[i];
            pair[1] = f;
            *found = matches == count && count == shape->facets[f].corner_count;
        }
    }
    return PETSC_SUCCESS;
}

/* Every rank gets all three sets, even if they are empty there. */
static PetscErrorCode add_sets(const conversion *c, DMLabel label, PetscInt value,
                               const char *name) {
    IS stratum = NULL;
    PetscInt size = 0, first_facet, end_facet;
    const PetscInt *points = NULL;
    PetscCall(DMPlexGetHeightStratum(c->dm, 1, &first_facet, &end_facet));
    PetscCall(DMLabelGetStratumIS(label, value, &stratum));
    if (stratum) PetscCall(ISGetLocalSize(stratum, &size));
    if (stratum) PetscCall(ISGetIndices(stratum, &points));
    int32_t *members[3], counts[3] = {0};
    PetscCall(PetscMalloc3(size, &members[FLM_CELLS], size, &members[FLM_NODES], 2 * size,
                           &members[FLM_FACETS]));
    for (PetscInt i = 0; i < size; i++) {
        const PetscInt point = points[i];
        bool found = false;
        if (point >= c->first_cell && point < c->end_cell && c->cell_of[point - c->first_cell] >= 0)
            members[FLM_CELLS][counts[FLM_CELLS]++] = c->cell_of[point - c->first_cell];
        if (point >= c->first_vertex && point < c->end_vertex)
            members[FLM_NODES][counts[FLM_NODES]++] = (int32_t)(point - c->first_vertex);
        if (point >= first_facet && point < end_facet)
            PetscCall(find_facet(c, point, &members[FLM_FACETS][2 * (int64_t)counts[FLM_FACETS]],
                                 &found));
        counts[FLM_FACETS] += found;
    }
    for (int kind = 0; kind < 3; kind++)
        FlmCall(flm_grid_add_set(c->grid, kind, name, counts[kind], members[kind]));
    PetscCall(PetscFree3(members[FLM_CELLS], members[FLM_NODES], members[FLM_FACETS]));
    if (stratum) PetscCall(ISRestoreIndices(stratum, &points));
    return ISDestroy(&stratum);
}

static PetscErrorCode add_label(const conversion *c, DMLabel label, const char *label_name) {
    IS local, spread, all;
    PetscInt count;
    const PetscInt *values;
    PetscCall(DMLabelGetValueIS(label, &local));
    PetscCall(ISOnComm(local, PetscObjectComm((PetscObject)c->dm), PETSC_COPY_VALUES, &spread));
    PetscCall(ISAllGather(spread, &all));
    PetscCall(ISSortRemoveDups(all));
    PetscCall(ISGetLocalSize(all, &count));
    PetscCall(ISGetIndices(all, &values));
    for (PetscInt i = 0; i < count; i++) {
        char name[PETSC_MAX_PATH_LEN];
        PetscCall(PetscSNPrintf(name, sizeof name, "%s=%" PetscInt_FMT, label_name, values[i]));
        PetscCall(add_sets(c, label, values[i], name));
    }
    PetscCall(ISRestoreIndices(all, &values));
    PetscCall(ISDestroy(&local));
    PetscCall(ISDestroy(&spread));
    return ISDestroy(&all);
}

static PetscErrorCode convert(conversion *c, const flm_ranks *ranks) {
    PetscInt labels;
    PetscCall(DMPlexGetHeightStratum(c->dm, 0, &c->first_cell, &c->end_cell));
    PetscCall(DMPlexGetDepthStratum(c->dm, 0, &c->first_vertex, &c->end_vertex));
    FlmCallAll(ranks, FLM_NEW(c->cell_of, c->end_cell - c->first_cell));
    PetscCall(create_grid(c, ranks));
    PetscCall(DMGetNumLabels(c->dm, &labels));
    for (PetscInt i = 0; i < labels; i++) {
        DMLabel label;
        const char *name;
        PetscCall(DMGetLabelByNum(c->dm, i, &label));
        PetscCall(DMGetLabelName(c->dm, i, &name));
        if (strcmp(name, "depth") != 0 && strcmp(name, "celltype") != 0)
            PetscCall(add_label(c, label, name));
    }
    return PETSC_SUCCESS;
}

PetscErrorCode flm_petsc_grid_from_plex(DM dm, flm_grid **grid) {
    FlmRequire(dm);
    FlmRequire(grid);
    PetscBool is_plex;
    PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMPLEX, &is_plex));
    PetscCheck(is_plex, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "the DM is no DMPlex");
    flm_ranks *ranks;
    PetscCall(flm_petsc_ranks_create(PetscObjectComm((PetscObject)dm), &ranks));
    conversion c = {.dm = dm};
    const PetscErrorCode code = convert(&c, ranks);
    flm_ranks_destroy(ranks);
    free(c.cell_of);
    if (code) flm_grid_destroy(c.grid);
    *grid = code ? NULL : c.grid;
    return code;
}
