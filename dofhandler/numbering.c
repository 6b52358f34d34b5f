/* Filling the cell-to-dof tables.
 *
 * Up to order 3, a site is known by the corners that it lies between and the one that it is nearest
 * to. Every cell that shares the site sees the same, however it is turned, so neither edges nor
 * faces need numbers or orientations. */
#include "dofhandler/numbering.h"

#include "src/core/memory.h"

#include <string.h>

/* A site on an edge or a face, in the list of one of its corners. */
typedef struct {
    int32_t others[FLM_MAX_FACET_CORNERS - 1]; /* ascending, padded with -1 */
    int32_t dof;
    int32_t next; /* 1 + an index; 0 ends the list */
} shared_site;

typedef struct {
    flm_dofs *dofs;
    int64_t count;
    int32_t *lists[FLM_MAX_FIELDS]; /* for each node, as `next`; NULL below order 2 */
    shared_site *shared;
    int64_t shared_count, shared_capacity;
} numbering;

static int32_t new_site(numbering *n, int field) {
    const int32_t dof = (int32_t)FLM_MIN(n->count, INT32_MAX);
    n->count += n->dofs->fields[field].components;
    return dof;
}

/* Returns the node in whose list a site is kept, and the site's other corners. */
static int32_t identify(const flm_site *site, const int32_t *nodes, int32_t others[3]) {
    int32_t sorted[FLM_MAX_FACET_CORNERS] = {-1, -1, -1, -1};
    int count = 0;
    if (site->nearest >= 0) sorted[count++] = nodes[site->nearest];
    const int fixed = count;
    for (unsigned rest = site->corners; rest; rest &= rest - 1) {
        const int corner = __builtin_ctz(rest);
        if (corner == site->nearest) continue;
        int at = count++;
        for (; at > fixed && sorted[at - 1] > nodes[corner]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = nodes[corner];
    }
    memcpy(others, sorted + 1, 3 * sizeof *others);
    return sorted[0];
}

static int32_t find_shared_site(numbering *n, int field, const flm_site *site,
                                const int32_t *nodes) {
    shared_site *added = &n->shared[n->shared_count];
    int32_t *list = &n->lists[field][identify(site, nodes, added->others)];
    for (int32_t i = *list; i; i = n->shared[i - 1].next)
        if (!memcmp(n->shared[i - 1].others, added->others, sizeof added->others))
            return n->shared[i - 1].dof;
    added->next = *list;
    *list = (int32_t)++n->shared_count;
    return added->dof = new_site(n, field);
}

static void number_cell(numbering *n, int field, const flm_basis *basis, const int32_t *nodes,
                        int32_t *row) {
    int32_t *node_dofs = n->dofs->fields[field].node_dofs;
    const int corners = flm_shapes[basis->shape].corner_count;
    int i = 0;
    for (; basis->order && i < corners; i++) {
        if (node_dofs[nodes[i]] < 0) node_dofs[nodes[i]] = new_site(n, field);
        row[i] = node_dofs[nodes[i]];
    }
    for (; i < basis->count; i++) {
        const bool inside = basis->dimension == 3 && basis->sites[i].corners == (1 << corners) - 1;
        row[i] = inside || !basis->order ? new_site(n, field)
                                         : find_shared_site(n, field, &basis->sites[i], nodes);
    }
}

static flm_status number_cells(numbering *n, const int32_t *order, int32_t *done) {
    const flm_dofs *dofs = n->dofs;
    enum { AHEAD = 16 }; /* the caller's cells may lie anywhere in memory */
    for (int32_t i = 0; i < dofs->grid->cell_count; i++) {
        if (i < dofs->grid->cell_count - AHEAD)
            __builtin_prefetch(flm_cell_nodes(dofs->grid, order[i + AHEAD]));
        const flm_subdomain *subdomain = flm_subdomain_of(dofs, order[i]);
        if (!subdomain) continue;
        const int32_t index = done[subdomain - dofs->subdomains]++;
        for (int f = 0; f < dofs->field_count; f++) {
            if (!subdomain->bases[f]) continue;
            FLM_TRY(FLM_RESERVE(n->shared, n->shared_capacity, n->shared_count + FLM_MAX_SITES));
            number_cell(n, f, subdomain->bases[f], flm_cell_nodes(dofs->grid, order[i]),
                        flm_subdomain_row(subdomain, f, index));
        }
        if (n->count > INT32_MAX)
            return flm_fail(FLM_ERROR_LIMIT,
                            "the fields have more than 2^31 - 1 dofs; use more ranks");
    }
    return FLM_OK;
}

flm_status flm_number_sites(flm_dofs *dofs, const int32_t *order) {
    numbering n = {.dofs = dofs};
    int32_t *done = NULL;
    flm_status status = FLM_NEW(done, dofs->subdomain_count);
    for (int f = 0; f < dofs->field_count && !status; f++)
        if (dofs->fields[f].element == FLM_LAGRANGE_2 || dofs->fields[f].element == FLM_LAGRANGE_3)
            status = FLM_NEW(n.lists[f], dofs->grid->node_count);
    if (!status) status = number_cells(&n, order, done);
    if (!status) dofs->count = (int32_t)n.count;
    for (int f = 0; f < dofs->field_count; f++) free(n.lists[f]);
    free(n.shared);
    free(done);
    return status;
}
