/* The second pass: from the outline to the builder. */
#include "ode/equations/mmt/mmt.h"

#include "ode/equations/mmt/reader.h"
#include "src/core/file.h"
#include "src/core/memory.h"
#include "src/core/number.h"

#include <string.h>

enum { MAX_NESTING = 16 };

/* Myokit writes a unit that it has no name for in grams, metres, seconds and amperes. */
static const struct {
    const char *name;
    double milliseconds, millivolts;
} known_units[] = {{"s", 1e3, 0},           {"ms", 1, 0},       {"us", 1e-3, 0},
                   {"min", 6e4, 0},         {"minute", 6e4, 0}, {"hour", 3.6e6, 0},
                   {"V", 0, 1e3},           {"mV", 0, 1},       {"uV", 0, 1e-3},
                   {"second", 1e3, 0},      {"volt", 0, 1e3},   {"g*m^2/s^3/A", 0, 1},
                   {"kg*m^2/s^3/A", 0, 1e3}};

/* A unit may end in a multiplier, as in "s (0.001)". */
static void measure_unit(flm_declaration *declaration) {
    const char *unit = declaration->unit, *bracket = strchr(unit, '(');
    const flm_mmt_word name = {unit, (int)strcspn(unit, " (")};
    double multiplier = 1;
    if (unit[name.length + strspn(unit + name.length, " ")] != (bracket ? '(' : '\0')) return;
    if (bracket && !flm_parse_real(bracket + 1 + strspn(bracket + 1, " "), &multiplier)) return;
    for (int i = 0; i < FLM_LENGTH(known_units); i++) {
        if (!flm_mmt_is(name, known_units[i].name)) continue;
        declaration->milliseconds = known_units[i].milliseconds * multiplier;
        declaration->millivolts = known_units[i].millivolts * multiplier;
    }
}

static flm_status declare(flm_mmt_reader *reader, flm_mmt_entry *entry) {
    const flm_mmt_entry *path[MAX_NESTING + 1];
    int depth = 0;
    reader->cursor.line = entry->line;
    for (int i = (int)(entry - reader->entries); i >= 0; i = reader->entries[i].scope) {
        if (depth > MAX_NESTING)
            return flm_mmt_fail(reader, "variables are nested past the limit of %d", MAX_NESTING);
        path[depth++] = &reader->entries[i];
    }
    char name[(MAX_NESTING + 1) * (FLM_MMT_MAX_NAME + 1)], unit[FLM_MMT_MAX_NAME + 1] = "";
    for (char *end = name; depth--;) {
        end = mempcpy(end, path[depth]->name.start, path[depth]->name.length);
        *end++ = depth ? '.' : '\0';
    }
    if (entry->unit.start) memcpy(unit, entry->unit.start, entry->unit.length);
    flm_declaration declaration = {.name = name, .unit = unit, .line = entry->line};
    measure_unit(&declaration);
    FLM_TRY(flm_builder_declare(reader->builder, declaration, &entry->variable));
    reader->builder->variables[entry->variable].fixed = entry->bound;
    return FLM_OK;
}

static flm_status resolve_alias(flm_mmt_reader *reader, flm_mmt_entry *alias) {
    flm_mmt_word name;
    const flm_mmt_entry *target;
    reader->cursor = alias->body;
    FLM_TRY(flm_mmt_name(reader, &name));
    FLM_TRY(flm_mmt_resolve(reader, FLM_MMT_COMPONENTS, name, &target));
    alias->variable = target->variable;
    return FLM_OK;
}

static flm_status read_equation(flm_mmt_reader *reader, int index) {
    const flm_mmt_entry *entry = &reader->entries[index];
    flm_builder *builder = reader->builder;
    flm_expression value;
    reader->cursor = entry->body;
    if (entry->kind == FLM_MMT_INITIAL) {
        const flm_mmt_entry *state;
        FLM_TRY(flm_mmt_resolve(reader, FLM_MMT_COMPONENTS, entry->name, &state));
        FLM_TRY(flm_mmt_expression(reader, FLM_MMT_COMPONENTS, &value));
        return flm_builder_set_initial(builder, state->variable, value, entry->line);
    }
    if (entry->kind != FLM_MMT_VARIABLE && entry->kind != FLM_MMT_STATE) return FLM_OK;
    FLM_TRY(flm_mmt_expression(reader, index, &value));
    return entry->kind == FLM_MMT_STATE
               ? flm_builder_define_rate(builder, entry->variable, value, entry->line)
               : flm_builder_define(builder, entry->variable, value, entry->line);
}

static int variable_of(const flm_mmt_reader *reader, int entry) {
    return entry < 0 ? -1 : reader->entries[entry].variable;
}

static flm_status read_model(flm_mmt_reader *reader) {
    FLM_TRY(flm_mmt_outline(reader));
    flm_mmt_entry *entries = reader->entries;
    for (int i = 0; i < reader->count; i++)
        if (entries[i].kind == FLM_MMT_VARIABLE || entries[i].kind == FLM_MMT_STATE)
            FLM_TRY(declare(reader, &entries[i]));
    for (int i = 0; i < reader->count; i++)
        if (entries[i].kind == FLM_MMT_ALIAS) FLM_TRY(resolve_alias(reader, &entries[i]));
    for (int i = 0; i < reader->count; i++) FLM_TRY(read_equation(reader, i));

    flm_builder *builder = reader->builder;
    builder->time = variable_of(reader, reader->time);
    builder->pace = variable_of(reader, reader->pace);
    builder->voltage = variable_of(reader, reader->voltage);
    builder->stimulus = variable_of(reader, reader->stimulus);
    reader->cursor = reader->protocol;
    return reader->cursor.at ? flm_mmt_protocol(reader) : FLM_OK;
}

flm_status flm_mmt_read(const char *text, flm_builder *builder) {
    flm_mmt_reader reader = {.builder = builder,
                             .cursor = {.at = flm_skip_byte_order_mark(text), .line = 1},
                             .time = -1,
                             .pace = -1,
                             .voltage = -1,
                             .stimulus = -1};
    const flm_status status = read_model(&reader);
    free(reader.entries);
    free(reader.sorted);
    return status;
}
