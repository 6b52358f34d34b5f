/* Sorting the nodes along the curve, and the cells by their first node, is several times cheaper
 * than sorting the cells along it, as there are up to six cells a node. */
#include "dofhandler/locality.h"

#include "src/core/memory.h"

#include <math.h>
#include <string.h>

enum { LEVELS = 16, DIGIT_BITS = 12, DIGITS = 1 << DIGIT_BITS };

/* The curve as an automaton (Hamilton, "Compact Hilbert indices", 2006). A state is the corner at
 * which the curve enters a cube, plus 8 times the axis along which it crosses. For each octant the
 * table has 8 times the state inside it, plus its turn on the curve. */
typedef uint8_t hilbert_table[24][8];

static int rotate_left(int bits, int by) { return (bits << by % 3 | bits >> (3 - by % 3)) & 7; }

static int gray(int number) { return number ^ number >> 1; }

static void fill_hilbert_table(hilbert_table table) {
    for (int state = 0; state < 24; state++) {
        const int entry = state % 8, axis = state / 8;
        for (int turn = 0; turn < 8; turn++) {
            const int inner_entry = turn ? gray((turn - 1) & ~1) : 0;
            const int inner_axis = turn ? __builtin_ctz((turn + 1) & ~1) : 0;
            const int next =
                (entry ^ rotate_left(inner_entry, axis + 1)) + 8 * ((axis + inner_axis + 1) % 3);
            table[state][rotate_left(gray(turn), axis + 1) ^ entry] = 8 * next + turn;
        }
    }
}

static void compute_keys(const flm_grid *grid, uint64_t *keys) {
    hilbert_table table;
    fill_hilbert_table(table);
    double extent = 0;
    for (int j = 0; j < 3; j++) extent = fmax(extent, grid->upper[j] - grid->lower[j]);
    const double scale = extent > 0 ? ((1 << LEVELS) - 1) / extent : 0;
    for (int32_t node = 0; node < grid->node_count; node++) {
        uint32_t at[3];
        for (int j = 0; j < 3; j++)
            at[j] = (uint32_t)((flm_node_position(grid, node)[j] - grid->lower[j]) * scale);
        uint64_t key = 0;
        for (int level = LEVELS - 1, step = 0; level >= 0; level--) {
            const uint32_t octant =
                (at[0] >> level & 1) | (at[1] >> level & 1) << 1 | (at[2] >> level & 1) << 2;
            step = table[step >> 3][octant];
            key = key << 3 | (step & 7);
        }
        keys[node] = key;
    }
}

/* Turns the sizes of groups into their starts. */
static void accumulate(int32_t *sizes, int32_t count) {
    for (int32_t i = 0, start = 0; i < count; i++) {
        const int32_t size = sizes[i];
        sizes[i] = start;
        start += size;
    }
}

/* A radix sort between two halves of each array, which ends in the first. */
static void sort(int64_t count, uint64_t *keys, int32_t *items) {
    _Static_assert(3 * LEVELS % (2 * DIGIT_BITS) == 0, "the number of passes must be even");
    for (int64_t shift = 0, from = 0; shift < 3 * LEVELS;
         shift += DIGIT_BITS, from = count - from) {
        int32_t starts[DIGITS] = {0};
        for (int64_t i = from; i < from + count; i++) starts[keys[i] >> shift & (DIGITS - 1)]++;
        accumulate(starts, DIGITS);
        for (int64_t i = from; i < from + count; i++) {
            const int64_t to = count - from + starts[keys[i] >> shift & (DIGITS - 1)]++;
            keys[to] = keys[i];
            items[to] = items[i];
        }
    }
}

static flm_status rank_nodes(const flm_grid *grid, int32_t *ranks) {
    const int64_t count = grid->node_count;
    uint64_t *keys = NULL;
    int32_t *nodes = NULL;
    flm_status status = FLM_NEW(keys, 2 * count);
    if (!status) status = FLM_NEW(nodes, 2 * count);
    if (!status) {
        compute_keys(grid, keys);
        for (int32_t node = 0; node < count; node++) nodes[node] = node;
        sort(count, keys, nodes);
        for (int32_t rank = 0; rank < count; rank++) ranks[nodes[rank]] = rank;
    }
    free(keys);
    free(nodes);
    return status;
}

static int32_t first_rank(const flm_grid *grid, const int32_t *ranks, int32_t cell) {
    const int32_t *nodes = flm_cell_nodes(grid, cell);
    int32_t first = INT32_MAX;
    for (int k = 0; k < flm_cell_reference(grid, cell)->corner_count; k++)
        first = FLM_MIN(first, ranks[nodes[k]]);
    return first;
}

flm_status flm_locality_order(const flm_grid *grid, int32_t **cells) {
    int32_t *ranks = NULL, *starts = NULL;
    *cells = NULL;
    flm_status status = FLM_NEW(ranks, grid->node_count);
    if (!status) status = rank_nodes(grid, ranks);
    if (!status) status = FLM_NEW(starts, grid->node_count);
    if (!status) status = FLM_NEW(*cells, grid->cell_count);
    if (!status) {
        for (int32_t cell = 0; cell < grid->cell_count; cell++)
            starts[first_rank(grid, ranks, cell)]++;
        accumulate(starts, grid->node_count);
        for (int32_t cell = 0; cell < grid->cell_count; cell++)
            (*cells)[starts[first_rank(grid, ranks, cell)]++] = cell;
    }
    free(ranks);
    free(starts);
    return status;
}
