/* From the cell-to-dof tables to the final numbers, and the maps that follow from them. */
#include "dofhandler/numbering.h"

#include "src/core/memory.h"

#include <string.h>

/* At order 2 the sites follow the nodes of a curved cell. */
static void map_middle_nodes(flm_dofs *dofs, int f) {
    const flm_grid *grid = dofs->grid;
    int32_t *node_dofs = dofs->fields[f].node_dofs;
    for (flm_cell_walk walk = {.field = f}; flm_next_cell(dofs, &walk);) {
        const int32_t *nodes = flm_cell_nodes(grid, walk.cell);
        for (int i = flm_cell_reference(grid, walk.cell)->corner_count;
             i < flm_cell_type_of(grid, walk.cell)->node_count; i++)
            if (node_dofs[nodes[i]] < 0) node_dofs[nodes[i]] = walk.site_dofs[i];
    }
}

static void renumber(flm_dofs *dofs, const int32_t *numbers) {
    for (int f = 0; f < dofs->field_count; f++) {
        for (flm_cell_walk walk = {.field = f}; flm_next_cell(dofs, &walk);)
            for (int i = 0; i < walk.basis->count; i++)
                walk.site_dofs[i] = numbers[walk.site_dofs[i]];
        int32_t *node_dofs = dofs->fields[f].node_dofs;
        for (int32_t node = 0; node < dofs->grid->node_count; node++)
            if (node_dofs[node] >= 0) node_dofs[node] = numbers[node_dofs[node]];
    }
}

/* Here and below, `numbers` has the new number of each dof, at first -1. */
static void follow_nodes(const flm_dofs *dofs, int32_t *numbers) {
    int32_t next = 0;
    for (int32_t node = 0; node < dofs->grid->node_count; node++)
        for (int f = 0; f < dofs->field_count; f++) {
            const int32_t dof = dofs->fields[f].node_dofs[node];
            if (dof < 0 || numbers[dof] >= 0) continue;
            for (int c = 0; c < dofs->fields[f].components; c++) numbers[dof + c] = next++;
        }
    for (int32_t dof = 0; dof < dofs->count; dof++)
        if (numbers[dof] < 0) numbers[dof] = next++;
}

/* Laying the caller's numbers over our own shows whether neighbours agree on what they share. */
static flm_status follow_given_cell(const flm_dofs *dofs, int f, int sites, const int32_t *ours,
                                    const int32_t *given, int32_t *numbers) {
    for (int i = 0; i < sites; i++) {
        if (given[i] < 0 || given[i] > dofs->count - dofs->fields[f].components)
            return flm_fail(FLM_ERROR_ARGUMENT, "has dof %d; number from 0, without gaps",
                            given[i]);
        for (int j = 0; j < i; j++)
            if (given[j] == given[i])
                return flm_fail(FLM_ERROR_ARGUMENT, "has dof %d twice", given[i]);
        if (numbers[ours[i]] >= 0 && numbers[ours[i]] != given[i])
            return flm_fail(FLM_ERROR_ARGUMENT,
                            "has dof %d at site %d, where a neighbour has dof %d; follow "
                            "flm_element_sites and the nodes that flm_grid_cell gives%s",
                            given[i], i, numbers[ours[i]],
                            dofs->grid->reoriented_cells ? ", as the grid mirrored some cells"
                                                         : "");
        numbers[ours[i]] = given[i];
    }
    return FLM_OK;
}

static flm_status follow_given(flm_dofs *dofs, int32_t *numbers) {
    int32_t count = 0;
    for (int f = 0; f < dofs->field_count; f++) {
        const int32_t *given = dofs->fields[f].given;
        for (int32_t cell = 0; cell < dofs->grid->cell_count; cell++) {
            if (!(dofs->cell_fields[cell] >> f & 1)) continue;
            flm_cell_place place;
            FLM_TRY(flm_dofs_place(dofs, cell, &place));
            const int32_t *ours = flm_subdomain_row(place.subdomain, f, place.index);
            const int sites = place.subdomain->bases[f]->count;
            FLM_TRY(flm_error_locate(follow_given_cell(dofs, f, sites, ours, given, numbers),
                                     "field \"%s\": cell %d", dofs->fields[f].name, cell));
            for (int i = 0; i < sites; i++, given++)
                count = FLM_MAX(count, *given + dofs->fields[f].components);
        }
    }
    dofs->count = count;
    return FLM_OK;
}

static flm_status follow_request(flm_dofs *dofs) {
    int32_t *numbers;
    FLM_TRY(FLM_NEW(numbers, dofs->count));
    memset(numbers, -1, dofs->count * sizeof *numbers);
    flm_status status = FLM_OK;
    if (dofs->numbering == FLM_NUMBERING_NODES)
        follow_nodes(dofs, numbers);
    else
        status = follow_given(dofs, numbers);
    if (!status) renumber(dofs, numbers);
    free(numbers);
    return status;
}

static int anchor_corner(const flm_grid *grid, const flm_site *site, const int32_t *nodes) {
    if (site->nearest >= 0) return site->nearest;
    int lowest = __builtin_ctz(site->corners);
    for (int k = lowest + 1; k < FLM_MAX_CORNERS; k++)
        if (site->corners >> k & 1 &&
            flm_node_global_id(grid, nodes[k]) < flm_node_global_id(grid, nodes[lowest]))
            lowest = k;
    return lowest;
}

static void find_owners(flm_dofs *dofs) {
    const flm_grid *grid = dofs->grid;
    for (int f = 0; f < dofs->field_count; f++)
        for (flm_cell_walk walk = {.field = f}; flm_next_cell(dofs, &walk);) {
            const int32_t *nodes = flm_cell_nodes(grid, walk.cell);
            for (int i = 0; i < walk.basis->count; i++) {
                const int32_t anchor = nodes[anchor_corner(grid, &walk.basis->sites[i], nodes)];
                for (int c = 0; c < dofs->fields[f].components; c++)
                    dofs->owners[walk.site_dofs[i] + c] = grid->owners[anchor];
            }
        }
    dofs->owned = 0;
    for (int32_t dof = 0; dof < dofs->count; dof++) dofs->owned += dofs->owners[dof] == grid->rank;
}

static flm_status put_owned_first(flm_dofs *dofs) {
    int32_t *numbers;
    FLM_TRY(FLM_NEW(numbers, dofs->count));
    for (int32_t dof = 0, own = 0, ghost = dofs->owned; dof < dofs->count; dof++)
        numbers[dof] = dofs->owners[dof] == dofs->grid->rank ? own++ : ghost++;
    renumber(dofs, numbers);
    free(numbers);
    find_owners(dofs);
    return FLM_OK;
}

static flm_status mark_sites(flm_dofs *dofs) {
    FLM_TRY(FLM_NEW(dofs->site_fields, dofs->count));
    memset(dofs->site_fields, -1, dofs->count);
    if (dofs->field_count == 1 && dofs->numbering != FLM_NUMBERING_GIVEN) {
        for (int32_t dof = 0; dof < dofs->count; dof += dofs->fields[0].components)
            dofs->site_fields[dof] = 0;
        dofs->fields[0].site_count = dofs->count / dofs->fields[0].components;
        return FLM_OK;
    }
    for (int f = 0; f < dofs->field_count; f++)
        for (flm_cell_walk walk = {.field = f}; flm_next_cell(dofs, &walk);)
            for (int i = 0; i < walk.basis->count; i++) {
                int8_t *mark = &dofs->site_fields[walk.site_dofs[i]];
                if (*mark >= 0 && *mark != f)
                    return flm_fail(FLM_ERROR_ARGUMENT, "fields \"%s\" and \"%s\" both have dof %d",
                                    dofs->fields[*mark].name, dofs->fields[f].name,
                                    walk.site_dofs[i]);
                dofs->fields[f].site_count += *mark < 0;
                *mark = (int8_t)f;
            }
    return FLM_OK;
}

/* Also checks that the sites' components tile the dofs, as a caller's numbers may not. */
static flm_status list_sites(flm_dofs *dofs) {
    int32_t listed[FLM_MAX_FIELDS] = {0};
    for (int f = 0; f < dofs->field_count; f++)
        FLM_TRY(FLM_NEW(dofs->fields[f].site_dofs, dofs->fields[f].site_count));
    for (int32_t dof = 0; dof < dofs->count;) {
        const int8_t f = dofs->site_fields[dof];
        if (f < 0)
            return flm_fail(FLM_ERROR_ARGUMENT, "no cell has dof %d; number from 0, without gaps",
                            dof);
        dofs->fields[f].site_dofs[listed[f]++] = dof;
        for (const int32_t first = dof++; dof < first + dofs->fields[f].components; dof++)
            if (dofs->site_fields[dof] >= 0)
                return flm_fail(FLM_ERROR_ARGUMENT,
                                "dof %d starts a site, and is also component %d of a site of field "
                                "\"%s\"; the components of a site are consecutive dofs",
                                dof, dof - first, dofs->fields[f].name);
    }
    return FLM_OK;
}

flm_status flm_numbering_finish(flm_dofs *dofs) {
    for (int f = 0; f < dofs->field_count; f++)
        if (dofs->fields[f].element == FLM_LAGRANGE_2) map_middle_nodes(dofs, f);
    if (dofs->numbering != FLM_NUMBERING_LOCALITY) FLM_TRY(follow_request(dofs));
    dofs->owned = dofs->count;
    if (dofs->grid->owners) {
        FLM_TRY(FLM_NEW(dofs->owners, dofs->count));
        find_owners(dofs);
        if (dofs->numbering != FLM_NUMBERING_GIVEN) FLM_TRY(put_owned_first(dofs));
    }
    FLM_TRY(mark_sites(dofs));
    return list_sites(dofs);
}

static flm_dof_key site_key(const flm_grid *grid, const flm_site *site, const int32_t *nodes) {
    flm_dof_key key;
    memset(&key, -1, sizeof key);
    const int anchor = anchor_corner(grid, site, nodes);
    key.nodes[0] = flm_node_global_id(grid, nodes[anchor]);
    for (int k = 0, count = 1; k < FLM_MAX_CORNERS; k++) {
        if (k == anchor || !(site->corners >> k & 1)) continue;
        const int64_t id = flm_node_global_id(grid, nodes[k]);
        int at = count++;
        for (; at > 1 && key.nodes[at - 1] > id; at--) key.nodes[at] = key.nodes[at - 1];
        key.nodes[at] = id;
    }
    return key;
}

void flm_dofs_keys(const flm_dofs *dofs, flm_dof_key *keys) {
    for (int f = 0; f < dofs->field_count; f++)
        for (flm_cell_walk walk = {.field = f}; flm_next_cell(dofs, &walk);)
            for (int i = 0; i < walk.basis->count; i++) {
                flm_dof_key key = site_key(dofs->grid, &walk.basis->sites[i],
                                           flm_cell_nodes(dofs->grid, walk.cell));
                key.field = f;
                for (key.component = 0; key.component < dofs->fields[f].components; key.component++)
                    keys[walk.site_dofs[i] + key.component] = key;
            }
}
