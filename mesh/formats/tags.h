/* Sets from the whole numbers that a file gives its cells. */
#ifndef FLM_MESH_FORMATS_TAGS_H
#define FLM_MESH_FORMATS_TAGS_H

#include "mesh/grid.h"

enum { FLM_MAX_TAGS = 4096 };

/* Items sorted by tag: those with tags[k] are items[starts[k]] to items[starts[k + 1] - 1]. */
typedef struct {
    int count;
    int32_t *tags, *starts, *items; /* the tags rise, and so do the items of each */
} flm_tag_lists;

/* Gives no lists if a value is no 32-bit integer, or more than `limit` values differ. */
flm_status flm_tag_lists_create(int32_t count, const double *values, int limit,
                                flm_tag_lists *lists);
void flm_tag_lists_free(flm_tag_lists *lists);

/* The grid's field "tag", or else the first with a name that another tool gives to its regions. */
const flm_grid_field *flm_grid_tag_field(const flm_grid *grid);

/* The tag field gives a set for each value, named as "3". Any other scalar field on cells that
 * takes a few whole values gives sets named as "scar=1". */
flm_status flm_grid_add_tag_sets(flm_grid *grid, const flm_grid_field *field, bool is_tag,
                                 flm_listener listener);

/* Says whether the grid has all the sets that the field gives, and if so marks them in `implied`,
 * which has an entry for each of the grid's sets. */
flm_status flm_grid_find_tag_sets(const flm_grid *grid, const flm_grid_field *field, bool *implied,
                                  bool *all);

/* The number that a set is named by, if it is. */
int32_t flm_set_number(const flm_grid_set *set, int32_t otherwise);

#endif
