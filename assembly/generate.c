/* The text of a cell kernel: its plan as constants, the users' functions, and kernels/. */
#include "assembly/plan.h"

#include "assembly/user_text.h"
#include "src/core/memory.h"

typedef struct {
    const char *name;
    int64_t value;
} constant;

static void define_all(flm_source *source, const constant *constants, int count) {
    for (int i = 0; i < count; i++)
        flm_source_define(source, constants[i].name, constants[i].value);
}

static void include(flm_source *source, const char *name) {
    char path[64];
    flm_format(path, sizeof path, "assembly/kernels/%s", name);
    flm_source_include(source, path);
}

static void write_sizes(const flm_plan *plan, flm_source *source) {
    const flm_domain *domain = plan->pass->domain;
    int most_components = plan->components;
    for (int i = 0; i < plan->term_count; i++)
        most_components = FLM_MAX(most_components, plan->terms[i].integral->components);
    const constant sizes[] = {
        {"FLM_DIMENSION", plan->tables.dimension},
        {"FLM_AXES", plan->space->axes},

        {"FLM_POINTS", plan->tables.points},
        {"FLM_LINE_POINTS", FLM_MAX(flm_tables_line_points(&plan->tables), 1)},
        {"FLM_STAGE", plan->stage},
        {"FLM_CELL_COMPONENTS", plan->components},
        {"FLM_ROWS", plan->rows},
        {"FLM_MOST_SITES", plan->most_sites},
        {"FLM_STORED_SITES", domain->sites},
        {"FLM_STORED_ROWS", domain->rows},
        {"FLM_TERMS", plan->term_count},
        {"FLM_MOST_COMPONENTS", most_components},
        {"FLM_INPUT_COMPONENTS", plan->input_components},
        {"FLM_VALUES", plan->value_count},
        {"FLM_CELL_HISTORY", plan->history}};
    define_all(source, sizes, FLM_LENGTH(sizes));
    static const char *const arrays[FLM_AREA_COUNT] = {
        "NODES",        "STATE",        "OPERAND", "INPUTS", "JACOBIANS", "POSITIONS", "STATE_JETS",
        "OPERAND_JETS", "INPUT_VALUES", "F",       "G",      "VECTOR",    "MATRIX",    "STAGES"};
    for (int i = 0; i < FLM_AREA_COUNT; i++)
        flm_text_printf(&source->text, "#define FLM_SIZE_%s %d\n", arrays[i],
                        (int)FLM_MAX(plan->sizes[i], 1));
}

static void write_choices(const flm_plan *plan, flm_source *source) {
    const flm_job job = plan->job;
    const constant choices[] = {{"FLM_MATRIX", job.matrix},
                                {"FLM_PRODUCT", job.product},
                                {"FLM_SINK", job.sink},
                                {"FLM_PAIRS", plan->pairs},
                                {"FLM_SYMMETRIC", plan->symmetric},
                                {"FLM_COMPONENTWISE", plan->componentwise},
                                {"FLM_DECOUPLED", plan->decoupled},
                                {"FLM_LUMPED", plan->pass->lumped},
                                {"FLM_ON_FACETS", plan->pass->facet >= 0},
                                {"FLM_AFFINE", flm_type_is_affine(plan->pass->domain->host->type)},
                                {"FLM_READS_STATE", plan->reads_state},
                                {"FLM_USES_X", plan->uses_x},
                                {"FLM_USES_NORMAL", plan->uses_normal},
                                {"FLM_WORKERS", plan->workers},
                                {"FLM_SCRATCH_PRIVATE", plan->scratch == FLM_SCRATCH_REGISTERS},
                                {"FLM_SCRATCH_GLOBAL", plan->scratch == FLM_SCRATCH_GLOBAL},
                                {"FLM_SITES_UNROLLED", plan->sites_unrolled},
                                {"FLM_COMPONENTS_UNROLLED", plan->components_unrolled},
                                {"FLM_POINTS_UNROLLED", plan->points_unrolled}};
    define_all(source, choices, FLM_LENGTH(choices));
    /* A text that names the atomic addition is compiled apart for one thread and for several. */
    flm_text_printf(&source->text, "#define FLM_ADD(target, value) %s\n",
                    job.sink == FLM_SINK_ATOMIC ? "flm_atomic_add(target, value)"
                                                : "(*(target) += (value))");
    const int bytes = job.matrix && job.sink != FLM_SINK_STORED ? plan->space->position_bytes : 1;
    flm_text_printf(&source->text, "typedef uint%d_t flm_position;\n", 8 * bytes);
}

static void write_function(const flm_plan *plan, const flm_plan_function *u, const char *name,
                           int index, flm_text *text) {
    const flm_domain *domain = plan->pass->domain;
    flm_text_printf(
        text,
        "static const flm_function %s%d = {.sites = %d, .components = %d, .first = %d,\n"
        "    .first_component = %d, .table = %d, .line = %d, .line_table = %d, .order = %d,\n"
        "    .reading = %d, .field = %d, .source = %d, .directions = %d, .first_site = %d,\n"
        "    .first_stored = %d};\n",
        name, index, u->basis.sites, u->components, u->first, u->first_component, u->basis.table,
        u->basis.line, u->basis.line_table, u->basis.order, (int)u->reading, u->field, index,
        u->directions, domain->first_site[u->field], domain->first_row[u->field]);
}

/* Defines the functions, and a macro that makes a call for each. */
static void write_functions(const flm_plan *plan, const flm_plan_function *functions, int count,
                            const char *name, const char *macro, flm_text *text) {
    for (int i = 0; i < count; i++) write_function(plan, &functions[i], name, i, text);
    flm_text_printf(text, "#define %s(call, ...) do {", macro);
    for (int i = 0; i < count; i++) flm_text_printf(text, " call(&%s%d, __VA_ARGS__);", name, i);
    flm_text_add(text, " } while (0)\n");
}

static void write_coupling(const flm_plan *plan, flm_text *text) {
    flm_text_add(text, "#define FLM_EACH_BLOCK(call, ...) do {");
    for (int f = 0; f < plan->field_count; f++)
        for (int g = 0; g < plan->field_count; g++)
            if (flm_plan_has_block(plan, f, g))
                flm_text_printf(text, " call(&flm_field%d, &flm_field%d, __VA_ARGS__);", f, g);
    flm_text_add(
        text,
        " } while (0)\nstatic const struct { unsigned field, couples; } flm_components[] = {");
    for (const flm_plan_function *u = plan->fields; u < plan->fields + plan->field_count; u++)
        for (int c = 0; c < u->components; c++)
            flm_text_printf(text, "{%d, %uu}, ", u->field,
                            plan->space->dofs->fields[u->field].couples);
    flm_text_add(text, "};\n");
}

static void write_layout(const flm_plan *plan, flm_text *text) {
    write_function(plan, &plan->coordinates, "flm_coordinates", 0, text);
    write_functions(plan, plan->fields, plan->field_count, "flm_field", "FLM_EACH_FIELD", text);
    write_functions(plan, plan->inputs, plan->input_count, "flm_input", "FLM_EACH_INPUT", text);
    write_coupling(plan, text);
    flm_text_printf(
        text,
        "static const flm_slots flm_state_slots = {%d, %d}, flm_operand_slots = {%d, %d},\n"
        "    flm_vector_slots = {%d, %d};\n",
        plan->state_slots.first, plan->state_slots.end, plan->operand_slots.first,
        plan->operand_slots.end, plan->vector_slots.first, plan->vector_slots.end);
}

/* Lists where the components of some parts are among the values. */
static void write_places(const flm_plan *plan, const int *parts, int count, const char *before,
                         const char *after, flm_text *text) {
    for (int i = 0; i < count; i++) {
        const flm_plan_part *part = &plan->parts[parts[i]];
        for (int c = 0; c < part->coefficient->components; c++)
            flm_text_printf(text, "%s%d%s, ", before, part->first_value + c, after);
    }
}

static void write_spectral(const flm_plan *plan, const flm_plan_part *part, flm_text *text) {
    const int eigenvalues = plan->parts[part->arguments[FLM_EIGENVALUES]].first_value;
    const int fibre = plan->parts[part->arguments[FLM_FIBRE]].first_value;
    const bool normal = part->coefficient->second_is_normal;
    if (part->coefficient->argument_count > FLM_SECOND_DIRECTION)
        flm_text_printf(text, "    flm_orthotropic(v[%d], v[%d], v[%d], &v[%d], &v[%d], &v[%d]);\n",
                        eigenvalues, eigenvalues + 1 + normal, eigenvalues + 2 - normal, fibre,
                        plan->parts[part->arguments[FLM_SECOND_DIRECTION]].first_value,
                        part->first_value);
    else
        flm_text_printf(text, "    flm_transversely_isotropic(v[%d], v[%d], &v[%d], &v[%d]);\n",
                        eigenvalues, eigenvalues + 1, fibre, part->first_value);
}

static void write_analytic(const flm_plan *plan, int index, flm_text *text) {
    const flm_plan_part *part = &plan->parts[index];
    flm_text_printf(text, "    const real a%d[] = {", index);
    write_places(plan, part->arguments, part->coefficient->argument_count, "v[", "]", text);
    flm_text_printf(text,
                    "0};\n    place->a = a%d;\n    FLM_UNROLLED (c, 0, %d) v[%d + c] = 0;\n"
                    "    flm_coefficient%d_function(place, &v[%d]);\n",
                    index, part->coefficient->components, part->first_value, index,
                    part->first_value);
}

static void write_coefficients(const flm_plan *plan, flm_source *source) {
    for (int i = 0; i < plan->part_count; i++) {
        if (plan->parts[i].coefficient->kind != FLM_ANALYTIC) continue;
        char prefix[32];
        flm_format(prefix, sizeof prefix, "flm_coefficient%d_", i);
        flm_text_printf(&source->text,
                        "FLM_INLINE void %sfunction(const flm_place *p, real *value);\n", prefix);
        flm_user_text_add(source, "function", prefix, plan->parts[i].coefficient->text);
    }
    flm_text_add(&source->text,
                 "FLM_INLINE void flm_derive_coefficients(flm_place *place, real *v) {\n");
    for (int i = 0; i < plan->part_count; i++) {
        const flm_coefficient_kind kind = plan->parts[i].coefficient->kind;
        if (kind == FLM_ANALYTIC) write_analytic(plan, i, &source->text);
        if (kind == FLM_SPECTRAL) write_spectral(plan, &plan->parts[i], &source->text);
    }
    flm_text_add(&source->text, "}\n");
}

static void write_term_components(const flm_plan *plan, const flm_integral *term, flm_text *text) {
    const flm_dofs *dofs = plan->space->dofs;
    for (int f = 0; f < dofs->field_count; f++) {
        if (!(term->fields >> f & 1)) continue;
        int first = -1;
        for (int i = 0; i < plan->field_count; i++)
            if (plan->fields[i].field == f) first = plan->fields[i].first_component;
        for (int c = 0; c < dofs->fields[f].components; c++)
            flm_text_printf(text, "%d, ", first < 0 ? -1 : first + c);
    }
}

static void write_term(const flm_plan *plan, int index, flm_source *source) {
    const flm_integral *term = plan->terms[index].integral;
    flm_text *text = &source->text;
    char prefix[32];
    flm_format(prefix, sizeof prefix, "flm_term%d_", index);
    const constant constants[] = {
        {"FLM_COMPONENTS", term->components},
        {"FLM_COEFFICIENTS", term->coefficient_components},
        {"FLM_HISTORY", term->history},
        {"FLM_TERM_LOADS", term->blocks & FLM_LOAD_BLOCKS},
        {"FLM_TERM_PAIRS", (term->blocks & FLM_MATRIX_BLOCKS) / FLM_G0},
        {"FLM_TERM_NONLINEAR", term->nonlinear},
        {"FLM_TERM_COMPONENTWISE", term->componentwise || plan->componentwise}};
    define_all(source, constants, FLM_LENGTH(constants));
    flm_text_printf(text, "#define FLM_OF_TERM(name) flm_of_term%d_##name\n", index);
    flm_text_printf(text, "#define flm_point flm_point%d\n#define FLM_FORM %sform\n", index,
                    prefix);
    flm_text_add(text, "static const int FLM_OF_TERM(components)[] = {");
    write_term_components(plan, term, text);
    flm_text_add(text, "}, FLM_OF_TERM(coefficients)[] = {");
    write_places(plan, plan->terms[index].parts, term->coefficient_count, "", "", text);
    flm_text_add(text, "};\n");
    include(source, "point.c");
    flm_user_text_add(source, "form", prefix, term->text);
    include(source, "term.c");
}

flm_status flm_plan_build(const flm_plan *plan, flm_kernel *kernel) {
    static const char *const shared[] = {"basis.c",    "geometry.c", "gather.c", "coefficient.c",
                                         "exchange.c", "matrix.c",   "scatter.c"};
    flm_source source = {.name = "cells",
                         .precision = plan->options.precision,
                         .lanes = plan->lanes,
                         .register_cap =
                             plan->space->context->gpu ? plan->options.register_cap : 0};
    include(&source, "arguments.h");
    write_sizes(plan, &source);
    write_choices(plan, &source);
    flm_tables_write(&plan->tables, &source);
    include(&source, "batch.c");
    write_layout(plan, &source.text);
    for (int i = 0; i < FLM_LENGTH(shared); i++) include(&source, shared[i]);
    write_coefficients(plan, &source);
    for (int i = 0; i < plan->term_count; i++) write_term(plan, i, &source);
    flm_text_add(&source.text, "#define FLM_EACH_TERM(call)");
    for (int i = 0; i < plan->term_count; i++) flm_text_printf(&source.text, " call(%d)", i);
    flm_text_add(&source.text, "\n");
    include(&source, "all_terms.c");
    include(&source, "pointwise.c");
    include(&source, "cells.c");
    return flm_kernel_build(plan->space->context, &source, "flm_cells", kernel);
}
