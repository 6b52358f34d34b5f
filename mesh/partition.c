/* METIS splits the nodes, whose graph is several times smaller than that of tetrahedra, and each
 * cell then goes with most of its corners. */
#include "mesh/partition.h"

#include "mesh/topology.h"
#include "src/core/memory.h"

#include <metis.h>

/* With fewer nodes a part, METIS may run out of nodes to bisect, and prints that it did. */
enum { LEAST_NODES = 16 };

typedef struct {
    idx_t *starts, *neighbours, *weights, *parts;
} node_graph;

static flm_status fill_graph(const flm_grid *grid, const flm_edges *edges, node_graph *graph) {
    const int32_t nodes = grid->node_count;
    const int64_t count = edges->starts[nodes];
    if (2 * count > IDX_MAX || flm_grid_entries(grid) > IDX_MAX)
        return flm_fail(FLM_ERROR_LIMIT, "the grid is too large for this METIS, of %d-bit indices",
                        IDXTYPEWIDTH);
    FLM_TRY(FLM_NEW(graph->starts, nodes + (int64_t)2));
    FLM_TRY(FLM_NEW(graph->neighbours, 2 * count));
    FLM_TRY(FLM_NEW(graph->weights, nodes));
    FLM_TRY(FLM_NEW(graph->parts, nodes));
    idx_t *places = graph->starts + 1; /* of each node's next neighbour */
    for (int64_t edge = 0; edge < count; edge++) places[edges->ends[edge] + 1]++;
    for (int32_t node = 0; node < nodes; node++)
        places[node + 1] += places[node] + (edges->starts[node + 1] - edges->starts[node]);
    for (int32_t node = 0; node < nodes; node++)
        for (int64_t edge = edges->starts[node]; edge < edges->starts[node + 1]; edge++) {
            graph->neighbours[places[node]++] = edges->ends[edge];
            graph->neighbours[places[edges->ends[edge]]++] = node;
        }
    for (int32_t cell = 0; cell < grid->cell_count; cell++)
        for (int i = 0; i < flm_cell_reference(grid, cell)->corner_count; i++)
            graph->weights[flm_cell_nodes(grid, cell)[i]]++;
    return FLM_OK;
}

static flm_status split_nodes(const flm_grid *grid, int part_count, node_graph *graph) {
    flm_edges edges;
    FLM_TRY(flm_edges_create(grid, 1, &edges));
    const flm_status status = fill_graph(grid, &edges, graph);
    flm_edges_free(&edges);
    FLM_TRY(status);
    idx_t nodes = grid->node_count, constraints = 1, parts = part_count, cut,
          options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_UFACTOR] = 10; /* a part may be 1% above the mean */
    const int result =
        METIS_PartGraphKway(&nodes, &constraints, graph->starts, graph->neighbours, graph->weights,
                            NULL, NULL, &parts, NULL, NULL, options, &cut, graph->parts);
    if (result == METIS_OK) return FLM_OK;
    return flm_fail(result == METIS_ERROR_MEMORY ? FLM_ERROR_MEMORY : FLM_ERROR_EXTERNAL,
                    "METIS failed, with code %d, to split %d nodes into %d parts", result,
                    grid->node_count, part_count);
}

/* A tie goes to the lower part or the higher by the sum of the two, so that no part wins them all
 * and each cut stays smooth. */
static int32_t elect_part(const flm_grid *grid, int32_t cell, const idx_t *node_parts) {
    const int32_t *nodes = flm_cell_nodes(grid, cell);
    const int count = flm_cell_reference(grid, cell)->corner_count;
    int32_t best = 0;
    for (int i = 0, most = 0; i < count && 2 * most <= count; i++) {
        const int32_t part = node_parts[nodes[i]];
        int votes = 0;
        for (int k = 0; k < count; k++) votes += node_parts[nodes[k]] == part;
        if (votes > most || (votes == most && (part < best) == (part + best) % 2)) best = part;
        most = FLM_MAX(most, votes);
    }
    return best;
}

flm_status flm_grid_partition(const flm_grid *grid, int part_count, int32_t *parts) {
    if (part_count < 1)
        return flm_fail(FLM_ERROR_ARGUMENT, "a grid cannot have %d parts", part_count);
    if (part_count == 1 || FLM_MIN(grid->node_count, grid->cell_count) / part_count < LEAST_NODES) {
        for (int32_t cell = 0; cell < grid->cell_count; cell++)
            parts[cell] = (int64_t)cell * part_count / grid->cell_count;
        return FLM_OK;
    }
    node_graph graph = {0};
    const flm_status status = split_nodes(grid, part_count, &graph);
    for (int32_t cell = 0; cell < grid->cell_count && !status; cell++)
        parts[cell] = elect_part(grid, cell, graph.parts);
    free(graph.starts);
    free(graph.neighbours);
    free(graph.weights);
    free(graph.parts);
    return status;
}
