#include "tests/support/sample_grid.h"

#include "tests/support/support.h"

/* Nodes lie on a lattice of quarter boxes. A cell is spelled by the corners of its box, as the
 * digits x + 2 y + 4 z, with 8 for the box's centre. */
enum { STEPS = 4, MAX_CELLS_IN_BOX = 8, MAX_SYMMETRIES = 48 };

static const char *const splits[FLM_SHAPE_COUNT][MAX_CELLS_IN_BOX + 1] = {
    [FLM_LINE] = {"01"},
    [FLM_TRIANGLE] = {"012", "132"},
    [FLM_QUADRILATERAL] = {"0132"},
    [FLM_TETRAHEDRON] = {"0137", "0157", "0237", "0267", "0457", "0467"},
    [FLM_HEXAHEDRON] = {"01324576"},
    [FLM_WEDGE] = {"012456", "132576"},
    [FLM_PYRAMID] = {"01328", "45768", "01548", "23768", "02648", "13758"}};
static const char *const between_wedges[MAX_CELLS_IN_BOX + 1] = {
    "0128", "1328", "4568", "5768", "01548", "23768", "02648", "13758"};

typedef struct {
    int count;
    int8_t corners[MAX_SYMMETRIES][FLM_MAX_CORNERS];
} symmetries;

typedef struct {
    test_sample sample;
    int dimension, side; /* of the lattice */
    uint64_t seed;
    symmetries turns[FLM_SHAPE_COUNT];
    int32_t cell_count, *cells, *numbers;
    int64_t entries;
    flm_shape *shapes;
    int *node_counts;
} builder;

static bool joined(const flm_reference_cell *cell, int a, int b) {
    for (int e = 0; e < cell->edge_count; e++)
        if ((1 << cell->edges[e][0] | 1 << cell->edges[e][1]) == (1 << a | 1 << b)) return true;
    return false;
}

/* The permutations of the corners that keep the edges. */
static void find_symmetries(const flm_reference_cell *cell, int8_t *images, int k,
                            symmetries *all) {
    if (k == cell->corner_count) memcpy(all->corners[all->count++], images, k);
    for (int8_t image = 0; k < cell->corner_count && image < cell->corner_count; image++) {
        bool fits = true;
        for (int i = 0; i < k; i++)
            fits &= images[i] != image && joined(cell, i, k) == joined(cell, images[i], image);
        images[k] = image;
        if (fits) find_symmetries(cell, images, k + 1, all);
    }
}

static int32_t *shuffled_numbers(int32_t count, uint64_t *seed) {
    int32_t *numbers = flm_allocate(count, sizeof *numbers);
    for (int32_t i = 0; i < count; i++) {
        const int32_t j = (int32_t)(test_random(seed) * (i + 1));
        numbers[i] = numbers[j];
        numbers[j] = i;
    }
    return numbers;
}

static int type_of(const builder *b, int corners) {
    const flm_cell_type *wanted = &flm_cell_types[b->sample.type];
    for (int type = 0;; type++) {
        const flm_cell_type *t = &flm_cell_types[type];
        if (flm_shapes[t->shape].dimension == b->dimension && t->order == wanted->order &&
            flm_shapes[t->shape].corner_count == corners && t->serendipity == wanted->serendipity)
            return type;
    }
}

/* Until the nodes are numbered, a cell lists places on the lattice. */
static void add_cell(builder *b, const int box[3], const char *spelling) {
    const flm_cell_type *type = &flm_cell_types[type_of(b, (int)strlen(spelling))];
    const symmetries *turns = &b->turns[type->shape];
    const int8_t *turn = turns->corners[(int)(test_random(&b->seed) * turns->count)];
    for (int node = 0; node < type->node_count; node++) {
        const unsigned corners = flm_shape_node_corners(type->shape, node);
        int32_t place = 0;
        for (int j = b->dimension; j--;) {
            int sum = 0;
            for (unsigned rest = corners; rest; rest &= rest - 1) {
                const int digit = spelling[turn[__builtin_ctz(rest)]] - '0';
                sum += digit == 8 ? STEPS / 2 : STEPS * (digit >> j & 1);
            }
            place = place * b->side + STEPS * box[j] + sum / __builtin_popcount(corners);
        }
        b->cells[b->entries++] = place;
    }
    b->shapes[b->cell_count] = type->shape;
    b->node_counts[b->cell_count++] = type->node_count;
}

static void add_box(builder *b, int32_t index) {
    const int n = b->sample.boxes, box[3] = {index % n, index / n % n, index / n / n};
    const flm_shape shape = flm_cell_types[b->sample.type].shape;
    const char *const *split = splits[shape];
    if (b->sample.mixed && shape == FLM_PYRAMID)
        split = box[2] % 2 ? splits[FLM_WEDGE] : between_wedges;
    if (b->sample.mixed && (box[0] + box[1]) % 2)
        split = splits[b->dimension == 2 ? FLM_QUADRILATERAL : FLM_HEXAHEDRON];
    for (; *split; split++) add_cell(b, box, *split);
}

static void position(builder *b, int32_t place, double x[3]) {
    double at[3] = {0};
    bool inner = true;
    for (int j = 0; j < b->dimension; j++, place /= b->side) {
        at[j] = 2.0 * (place % b->side) / (b->side - 1) - 1;
        inner &= fabs(at[j]) < 1;
    }
    for (int j = 0; j < b->dimension; j++)
        x[j] = at[j] +
               b->sample.distortion * (1 - at[j] * at[j]) * sin(1 + j + 2 * at[0] - at[1] + at[2]) +
               inner * b->sample.jitter * (2 * test_random(&b->seed) - 1) * 2 / b->sample.boxes;
    if (b->sample.map) b->sample.map(x);
}

static double *number_nodes(builder *b, int32_t *count) {
    const int32_t places = (int32_t)lround(pow(b->side, b->dimension));
    b->numbers = flm_allocate(places, sizeof *b->numbers);
    *count = 0;
    for (int64_t i = 0; i < b->entries; i++) *count += !b->numbers[b->cells[i]]++;
    int32_t *order = shuffled_numbers(*count, &b->seed);
    double *coordinates = flm_allocate(3 * (int64_t)*count, sizeof *coordinates);
    for (int32_t place = 0, next = 0; place < places; place++) {
        if (!b->numbers[place]) continue;
        b->numbers[place] = order[next++];
        position(b, place, coordinates + 3 * b->numbers[place]);
    }
    for (int64_t i = 0; i < b->entries; i++) b->cells[i] = b->numbers[b->cells[i]];
    free(order);
    return coordinates;
}

flm_grid *test_sample_grid(test_sample sample) {
    builder b = {.sample = sample,
                 .dimension = flm_shapes[flm_cell_types[sample.type].shape].dimension,
                 .side = STEPS * sample.boxes + 1,
                 .seed = 1 + sample.type};
    for (int shape = 0; shape < FLM_SHAPE_COUNT; shape++)
        find_symmetries(&flm_shapes[shape], (int8_t[FLM_MAX_CORNERS]){0}, 0, &b.turns[shape]);
    const int32_t boxes = (int32_t)lround(pow(sample.boxes, b.dimension));
    b.cells = flm_allocate(boxes, sizeof *b.cells * MAX_CELLS_IN_BOX * FLM_MAX_CELL_NODES);
    b.shapes = flm_allocate(boxes, sizeof *b.shapes * MAX_CELLS_IN_BOX);
    b.node_counts = flm_allocate(boxes, sizeof *b.node_counts * MAX_CELLS_IN_BOX);
    int32_t *order = shuffled_numbers(boxes, &b.seed);
    for (int32_t i = 0; i < boxes; i++) add_box(&b, order[i]);

    flm_grid_arrays arrays = {.cell_count = b.cell_count,
                              .cells = b.cells,
                              .shapes = b.shapes,
                              .node_counts = b.node_counts};
    double *coordinates = number_nodes(&b, &arrays.node_count);
    arrays.coordinates = coordinates;
    flm_grid *grid;
    assert_ok(flm_grid_create(&arrays, &grid));
    assert_ok(flm_grid_add_boundary(grid, "boundary", NULL, NULL));
    for (int32_t i = 0; i < b.cell_count / 2; i++) b.cells[i] = 2 * i + 1;
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "odd", b.cell_count / 2, b.cells));
    void *const temporaries[] = {order, coordinates, b.cells, b.numbers, b.shapes, b.node_counts};
    for (int i = 0; i < FLM_LENGTH(temporaries); i++) free(temporaries[i]);
    return grid;
}
