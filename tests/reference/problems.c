#include "tests/reference/problems.h"

#include "tests/support/support.h"

static flm_grid *create_box(flm_box box) {
    flm_grid *grid;
    assert_ok(flm_grid_box(&box, &grid));
    return grid;
}

flm_grid *test_mapped_box(const flm_box *box, void (*map)(double x[3])) {
    flm_grid *plain = create_box(*box), *grid;
    flm_grid_info info;
    flm_grid_describe(plain, &info);
    double(*x)[3] = flm_allocate(info.node_count, sizeof *x);
    memcpy(x, flm_grid_coordinates(plain), info.node_count * sizeof *x);
    for (int32_t node = 0; node < info.node_count; node++) map(x[node]);
    const flm_grid_arrays arrays = {.node_count = info.node_count,
                                    .coordinates = x[0],
                                    .cell_count = info.cell_count,
                                    .cells = flm_grid_cell(plain, 0, NULL, NULL),
                                    .shape = box->shape};
    assert_ok(flm_grid_create(&arrays, &grid));
    const char *name;
    for (int i = 0; (name = flm_grid_set_name(plain, FLM_FACETS, i)); i++) {
        int32_t count;
        const int32_t *members;
        assert_ok(flm_grid_get_set(plain, FLM_FACETS, name, &count, &members));
        assert_ok(flm_grid_add_set(grid, FLM_FACETS, name, count, members));
    }
    free(x);
    flm_grid_destroy(plain);
    return grid;
}

static flm_grid *create_square(int32_t n) {
    return create_box((flm_box){FLM_QUADRILATERAL, {n, n}, {-1, -1}, {2, 2}});
}

static flm_grid *heat_grid(void) { return create_square(20); }

const test_problem test_heat = {.name = "heat",
                                .create_grid = heat_grid,
                                .fields = {{.name = "u"}},
                                .conditions = {{.facets = "boundary"}},
                                .terms = {{.builtin = FLM_DIFFUSION}, {.builtin = FLM_SOURCE}},
                                .expected = 3.307743912641305,
                                .tolerance = 1e-11};

static flm_grid *helmholtz_grid(void) { return create_square(150); }

/* The sum over three Gaussians g of g times a factor, in which dx and dy lead from g's centre. */
#define GAUSSIANS(result, factor)                                                                  \
    "for (int i = 0; i < 3; i++) {\n"                                                              \
    "    const real dx = p->x[0] - (i == 2 ? 0.5 : -0.5), dy = p->x[1] - (i ? -0.5 : 0.5);\n"      \
    "    const real r = 64 * (dx * dx + dy * dy);\n"                                               \
    "    " result " += exp(-r) * (" factor ");\n"                                                  \
    "}\n"
#define HELMHOLTZ_VALUE                                                                            \
    "void function(const flm_place *p, real *value) {" GAUSSIANS("value[0]", "1") "}"
#define HELMHOLTZ_FLUX                                                                             \
    "void form(flm_point *p) {" GAUSSIANS("p->f0[0]",                                              \
                                          "-128 * (dx * p->normal[0] + dy * p->normal[1])") "}"
#define HELMHOLTZ_SOURCE "void form(flm_point *p) {" GAUSSIANS("p->f0[0]", "1 + 256 * (1 - r)") "}"

const test_problem test_helmholtz = {
    .name = "Helmholtz",
    .create_grid = helmholtz_grid,
    .fields = {{.name = "u"}},
    .conditions = {{.facets = "xmax", .function = HELMHOLTZ_VALUE},
                   {.facets = "ymax", .function = HELMHOLTZ_VALUE}},
    .terms = {{.builtin = FLM_DIFFUSION},
              {.builtin = FLM_MASS, .term.quadrature_degree = 3},
              {.form = {.text = HELMHOLTZ_SOURCE, .blocks = FLM_F0}, .term.quadrature_degree = 3},
              {.form = {.text = HELMHOLTZ_FLUX, .blocks = FLM_F0},
               .term = {.facets = "xmin", .quadrature_degree = 3}},
              {.form = {.text = HELMHOLTZ_FLUX, .blocks = FLM_F0},
               .term = {.facets = "ymin", .quadrature_degree = 3}}},
    .measure = TEST_LARGEST,
    .expected = 0.9952772469054607,
    .tolerance = 1e-11};

static flm_grid *hyperelasticity_grid(void) {
    return create_box((flm_box){.shape = FLM_TETRAHEDRON, .cells = {10, 10, 10}});
}

/* With H the cofactors of F, the stress is mu F + (lambda (J - 1) - mu / J) H. */
static const char neo_hooke[] =
    "void form(flm_point *p) {\n"
    "    const real mu = 10 / 2.6, lambda = 3 / (1.3 * 0.4);\n"
    "    real F[3][3], H[3][3];\n"
    "    for (int c = 0; c < 3; c++)\n"
    "        for (int i = 0; i < 3; i++) F[c][i] = (c == i) + p->grad_u[c][i];\n"
    "    for (int c = 0; c < 3; c++)\n"
    "        for (int i = 0; i < 3; i++)\n"
    "            H[c][i] = F[(c + 1) % 3][(i + 1) % 3] * F[(c + 2) % 3][(i + 2) % 3] -\n"
    "                      F[(c + 1) % 3][(i + 2) % 3] * F[(c + 2) % 3][(i + 1) % 3];\n"
    "    const real J = F[0][0] * H[0][0] + F[0][1] * H[0][1] + F[0][2] * H[0][2];\n"
    "    const real s = lambda * (J - 1) - mu / J, ds = lambda + mu / (J * J);\n"
    "    for (int c = 0; c < 3; c++)\n"
    "        for (int i = 0; i < 3; i++) {\n"
    "            p->f1[c][i] = mu * F[c][i] + s * H[c][i];\n"
    "            for (int d = 0; d < 3; d++)\n"
    "                for (int j = 0; j < 3; j++)\n"
    "                    p->g3[c][d][i][j] = mu * (c == d && i == j) + ds * H[c][i] * H[d][j] +\n"
    "                                        s / J * (H[c][i] * H[d][j] - H[c][j] * H[d][i]);\n"
    "        }\n"
    "}\n";

/* The traction acts on the whole boundary, which comes to the same: both ends are held. */
const test_problem test_hyperelasticity = {
    .name = "hyperelasticity",
    .create_grid = hyperelasticity_grid,
    .fields = {{"u", {.components = 3}}},
    .conditions = {{.facets = "xmax"},
                   {.facets = "xmin",
                    .expression =
                        "0, (0.5 - x[1] + (x[1] - 0.5) / 2 - (x[2] - 0.5) * sin(M_PI / 3)) / 2,"
                        "(0.5 - x[2] + (x[1] - 0.5) * sin(M_PI / 3) + (x[2] - 0.5) / 2) / 2"}},
    .terms = {{.form = {.text = neo_hooke,
                        .blocks = FLM_F1 | FLM_G3,
                        .symmetric = true,
                        .nonlinear = true},
               .term.quadrature_degree = 1},
              {.builtin = FLM_SOURCE, .term = {.expression = "0, -0.5, 0", .quadrature_degree = 1}},
              {.builtin = FLM_NEUMANN,
               .term = {.facets = "boundary",
                        .expression = "0.1 * normal[0], 0.1 * normal[1], 0.1 * normal[2]",
                        .quadrature_degree = 1}}},
    .load_steps = 1,
    .residual = 1e-8,
    .expected = 4.761404305083876,
    .tolerance = 1e-9};

static void to_membrane(double x[3]) {
    x[1] = 44 * x[0] + x[1] * (44 - 28 * x[0]);
    x[0] *= 48;
}

static flm_grid *cook_grid(void) {
    return test_mapped_box(&(flm_box){.shape = FLM_TRIANGLE, .cells = {50, 50}}, to_membrane);
}

/* Components 0 and 1 are the displacement, and 2 is the pressure. */
static const char incompressible[] = "void form(flm_point *p) {\n"
                                     "    const real G = 1.0 / 3;\n"
                                     "    for (int c = 0; c < 2; c++) {\n"
                                     "        for (int d = 0; d < 2; d++) {\n"
                                     "            p->g3[c][c][d][d] += G;\n"
                                     "            p->g3[c][d][d][c] += G;\n"
                                     "            p->g3[c][d][c][d] -= 2 * G / 3;\n"
                                     "        }\n"
                                     "        p->g1[2][c][c] = p->g2[c][2][c] = -1;\n"
                                     "    }\n"
                                     "}\n";

const test_problem test_cook = {
    .name = "Cook's membrane",
    .create_grid = cook_grid,
    .fields = {{"u", {.element = FLM_LAGRANGE_2, .components = 2}}, {.name = "p"}},
    .conditions = {{.field = "u", .facets = "xmin"}},
    .terms =
        {{.form = {.text = incompressible, .blocks = FLM_G1 | FLM_G2 | FLM_G3, .symmetric = true},
          .term.quadrature_degree = 3},
         {.builtin = FLM_NEUMANN,
          .term = {.field = "u", .facets = "xmax", .expression = "0, 1.0 / 16"}}},
    .indefinite = true,
    .expected = 919.1284143115702,
    .tolerance = 1e-7};

static flm_grid *plasticity_grid(void) {
    return create_box((flm_box){.shape = FLM_TETRAHEDRON, .cells = {20, 2, 4}, .size = {10, 1, 1}});
}

/* Radial return. The history is the plastic strain, then its accumulated size. */
static const char von_mises[] =
    "void form(flm_point *p) {\n"
    "    const real E = 200e9, G = E / 2.6, K = E / 1.2, H = E / 20;\n"
    "    const real volume = p->grad_u[0][0] + p->grad_u[1][1] + p->grad_u[2][2];\n"
    "    real s[3][3], square = 0;\n"
    "    for (int c = 0; c < 3; c++)\n"
    "        for (int i = 0; i < 3; i++) {\n"
    "            s[c][i] = G * (p->grad_u[c][i] + p->grad_u[i][c] - (c == i) * 2 * volume / 3 -\n"
    "                           2 * p->old_history[3 * c + i]);\n"
    "            square += 1.5 * s[c][i] * s[c][i];\n"
    "        }\n"
    "    const real size = sqrt(square), excess = size - 200e6 - H * p->old_history[9];\n"
    "    real kept = 1, softening = 0;\n"
    "    p->history[9] = p->old_history[9];\n"
    "    if (excess > 0) {\n"
    "        const real flow = excess / (H + 3 * G);\n"
    "        kept = 1 - 3 * G * flow / size;\n"
    "        softening = 9 * G * G * (1 / (H + 3 * G) - flow / size) / square;\n"
    "        p->history[9] += flow;\n"
    "    }\n"
    "    for (int c = 0; c < 3; c++)\n"
    "        for (int i = 0; i < 3; i++) {\n"
    "            p->history[3 * c + i] = p->old_history[3 * c + i] + (1 - kept) * s[c][i] / (2 * "
    "G);\n"
    "            p->f1[c][i] = kept * s[c][i] + (c == i) * K * volume;\n"
    "            for (int d = 0; d < 3; d++)\n"
    "                for (int j = 0; j < 3; j++)\n"
    "                    p->g3[c][d][i][j] = kept * G * ((c == d && i == j) + (c == j && i == d)) "
    "+\n"
    "                                        (K - 2 * kept * G / 3) * (c == i && d == j) -\n"
    "                                        softening * s[c][i] * s[d][j];\n"
    "        }\n"
    "}\n";

const test_problem test_plasticity = {
    .name = "plasticity",
    .create_grid = plasticity_grid,
    .fields = {{"u", {.components = 3}}},
    .conditions = {{.facets = "xmin"}},
    .terms = {{.form = {.text = von_mises,
                        .blocks = FLM_F1 | FLM_G3,
                        .symmetric = true,
                        .nonlinear = true,
                        .history = 10},
               .term.quadrature_degree = 2},
              {.builtin = FLM_NEUMANN,
               .term = {.facets = "xmax", .expression = "0, 0, 0.5e7 * (1 + t / 9)"}}},
    .load_steps = 10,
    .residual = 1,
    .measure = TEST_LARGEST,
    .expected = 0.254452645,
    .tolerance = 4e-9};

static bool in_heart(const double x[3]) {
    return fmax(fabs(x[0]), fmax(fabs(x[1]), fabs(x[2]))) < 1.01;
}

flm_grid *test_torso(flm_shape shape) {
    enum { NODES = 17 * 17 * 17 };
    flm_grid *grid = create_box((flm_box){shape, {16, 16, 16}, {-2, -2, -2}, {4, 4, 4}});
    const double *x = flm_grid_coordinates(grid);
    int32_t members[6 * NODES], count = 0;
    for (int32_t node = 0; node < NODES; node++)
        if (in_heart(x + 3 * node)) members[count++] = node;
    assert_ok(flm_grid_add_set(grid, FLM_NODES, "heart", count, members));
    assert_ok(flm_grid_add_set(grid, FLM_NODES, "ground", 1, (int32_t[]){NODES / 2}));
    const int32_t *nodes;
    int corners;
    count = 0;
    for (int32_t cell = 0; (nodes = flm_grid_cell(grid, cell, NULL, &corners)); cell++) {
        while (corners && in_heart(x + 3 * nodes[corners - 1])) corners--;
        if (!corners) members[count++] = cell;
    }
    assert_ok(flm_grid_add_set(grid, FLM_CELLS, "heart", count, members));
    return grid;
}

static flm_grid *potential_grid(void) { return test_torso(FLM_HEXAHEDRON); }

/* The transmembrane voltage is a second field, on the heart alone and prescribed throughout: x^3,
 * interpolated linearly between 0, 1/9, 4/9 and 1, where the heart's own grid has its nodes. */
const test_problem test_potential = {
    .name = "extracellular potential",
    .create_grid = potential_grid,
    .fields = {{.name = "phi"}, {"V", {.cells = "heart"}}},
    .conditions = {{.field = "phi", .nodes = "ground"},
                   {.field = "V",
                    .nodes = "heart",
                    .expression = "x[0] / 81 + 20 * ramp(x[0], 1.0 / 9) / 81 + "
                                  "112 * ramp(x[0], 4.0 / 9) / 81",
                    .function =
                        "real ramp(real x, real a) { return fmax(x - a, 0) + fmin(x + a, 0); }"}},
    .terms = {{.builtin = FLM_DIFFUSION, .term.field = "phi"},
              {.form = {.text = "void form(flm_point *p) {\n"
                                "    for (int i = 0; i < 3; i++) p->g3[0][1][i][i] = 1;\n"
                                "}\n",
                        .blocks = FLM_G3},
               .term.cells = "heart"}},
    .measure = TEST_DIFFERENCE,
    .expected = -0.74,
    .tolerance = 0.01};
