/* Units, reduced to a size and to exponents of the base units. */
#include "ode/cellml/reader.h"

#include <math.h>

enum { SI_BASE_UNITS = 7 };

typedef struct {
    const char *name;
    flm_cellml_unit unit;
} standard_unit;

/* The exponents are those of kilogram, metre, second, ampere, kelvin, mole and candela. */
#define SI(name, power, ...)                                                                       \
    {                                                                                              \
        name, {                                                                                    \
            1, power, 0, { __VA_ARGS__ }                                                           \
        }                                                                                          \
    }
/* clang-format off */
static const standard_unit standard_units[] = {
    SI("dimensionless", 0, 0),          SI("radian", 0, 0),         SI("steradian", 0, 0),
    SI("kilogram", 0, 1),               SI("gram", -3, 1),
    SI("metre", 0, 0, 1),               SI("meter", 0, 0, 1),
    SI("litre", -3, 0, 3),              SI("liter", -3, 0, 3),
    SI("second", 0, 0, 0, 1),           SI("hertz", 0, 0, 0, -1),   SI("becquerel", 0, 0, 0, -1),
    SI("newton", 0, 1, 1, -2),          SI("pascal", 0, 1, -1, -2),
    SI("joule", 0, 1, 2, -2),           SI("watt", 0, 1, 2, -3),
    SI("gray", 0, 0, 2, -2),            SI("sievert", 0, 0, 2, -2),
    SI("ampere", 0, 0, 0, 0, 1),        SI("coulomb", 0, 0, 0, 1, 1),
    SI("volt", 0, 1, 2, -3, -1),        SI("farad", 0, -1, -2, 4, 2),
    SI("ohm", 0, 1, 2, -3, -2),         SI("siemens", 0, -1, -2, 3, 2),
    SI("weber", 0, 1, 2, -2, -1),       SI("tesla", 0, 1, 0, -2, -1),
    SI("henry", 0, 1, 2, -2, -2),
    SI("kelvin", 0, 0, 0, 0, 0, 1),     {"celsius", {1, 0, 273.15, {0, 0, 0, 0, 1}}},
    SI("mole", 0, 0, 0, 0, 0, 0, 1),    SI("katal", 0, 0, 0, -1, 0, 0, 1),
    SI("candela", 0, 0, 0, 0, 0, 0, 0, 1), SI("lumen", 0, 0, 0, 0, 0, 0, 0, 1),
    SI("lux", 0, 0, -2, 0, 0, 0, 0, 1)};

static const struct {
    const char *name;
    int power;
} prefixes[] = {
    {"yotta", 24}, {"zetta", 21}, {"exa", 18},    {"peta", 15},  {"tera", 12},   {"giga", 9},
    {"mega", 6},   {"kilo", 3},   {"hecto", 2},   {"deca", 1},   {"deka", 1},    {"deci", -1},
    {"centi", -2}, {"milli", -3}, {"micro", -6},  {"nano", -9},  {"pico", -12},  {"femto", -15},
    {"atto", -18}, {"zepto", -21}, {"yocto", -24}};
/* clang-format on */

static const flm_cellml_unit *find_standard(const char *name) {
    for (int i = 0; i < FLM_LENGTH(standard_units); i++)
        if (!strcmp(name, standard_units[i].name)) return &standard_units[i].unit;
    return NULL;
}

/* Leaves `value` as it is if the attribute is missing. */
static flm_status read_number(const flm_xml *element, const char *attribute, double *value) {
    const char *text = flm_xml_attribute(element, attribute);
    return text ? flm_xml_number(element, text, value) : FLM_OK;
}

static flm_status read_prefix(const flm_xml *element, double *power) {
    const char *name = flm_xml_attribute(element, "prefix");
    if (!name || !*name) return FLM_OK;
    for (int i = 0; i < FLM_LENGTH(prefixes); i++)
        if (!strcmp(name, prefixes[i].name)) {
            *power = prefixes[i].power;
            return FLM_OK;
        }
    if (!flm_xml_number(element, name, power)) return FLM_OK;
    return flm_xml_fail(element, FLM_ERROR_INPUT, "\"%.40s\" is not a prefix of the SI", name);
}

/* Base units of one name are the same in every file. */
static flm_status define_base(flm_cellml_reader *reader, const flm_cellml_entry *entry,
                              flm_cellml_unit *unit) {
    for (int i = SI_BASE_UNITS; i < FLM_CELLML_MAX_BASE_UNITS; i++) {
        if (!reader->base_units[i]) reader->base_units[i] = entry->name;
        if (strcmp(reader->base_units[i], entry->name) != 0) continue;
        unit->exponents[i] = 1;
        return FLM_OK;
    }
    return flm_xml_fail(entry->element, FLM_ERROR_LIMIT, "the model defines over %d base units",
                        FLM_CELLML_MAX_BASE_UNITS - SI_BASE_UNITS);
}

static flm_status resolve(flm_cellml_reader *reader, const flm_cellml_document *document,
                          const flm_xml *place, const char *name, int depth,
                          const flm_cellml_unit **unit);

/* A <unit> stands for multiplier * (10^prefix * units)^exponent. */
static flm_status multiply(flm_cellml_reader *reader, const flm_cellml_document *document,
                           const flm_xml *element, int depth, flm_cellml_unit *product) {
    const char *name;
    const flm_cellml_unit *factor;
    double prefix = 0, exponent = 1, multiplier = 1, offset = 0;
    FLM_TRY(flm_xml_name(element, "units", &name));
    FLM_TRY(resolve(reader, document, element, name, depth, &factor));
    FLM_TRY(read_prefix(element, &prefix));
    FLM_TRY(read_number(element, "exponent", &exponent));
    FLM_TRY(read_number(element, "multiplier", &multiplier));
    FLM_TRY(read_number(element, "offset", &offset));
    product->multiplier *= multiplier * pow(factor->multiplier, exponent);
    product->power += (prefix + factor->power) * exponent;
    for (int i = 0; i < FLM_CELLML_MAX_BASE_UNITS; i++)
        product->exponents[i] += factor->exponents[i] * exponent;
    /* An offset means nothing in a product, where a degree is a difference. */
    const bool alone = element->parent->first == element && !element->next && exponent == 1;
    if (alone) product->offset = factor->offset + offset;
    return FLM_OK;
}

static flm_status define(flm_cellml_reader *reader, flm_cellml_entry *entry, int depth) {
    const flm_xml *element = entry->element;
    if (depth > FLM_CELLML_MAX_CHAIN)
        return flm_xml_fail(element, FLM_ERROR_INPUT,
                            "the unit \"%s\" is defined by itself, or through over %d others",
                            entry->name, FLM_CELLML_MAX_CHAIN);
    if (entry->imported)
        return resolve(reader, entry->imported, element, entry->imported_name, depth, &entry->unit);
    FLM_TRY(FLM_XML_EXPECT(element, "unit"));
    flm_cellml_unit *unit;
    FLM_TRY(FLM_STORE_NEW(&reader->store, unit, 1));
    unit->multiplier = 1;
    if (!flm_xml_child(element, "unit")) FLM_TRY(define_base(reader, entry, unit));
    FLM_XML_EACH(child, element) {
        if (flm_xml_is(child, "unit"))
            FLM_TRY(multiply(reader, entry->document, child, depth, unit));
    }
    if (!isnormal(unit->multiplier * pow(10, unit->power)))
        return flm_xml_fail(element, FLM_ERROR_INPUT,
                            "the size of the unit \"%s\" is 0 or infinite", entry->name);
    entry->unit = unit;
    return FLM_OK;
}

/* A name is looked for in the component around `place`, then in the document, then in the SI. */
static flm_status resolve(flm_cellml_reader *reader, const flm_cellml_document *document,
                          const flm_xml *place, const char *name, int depth,
                          const flm_cellml_unit **unit) {
    flm_cellml_entry *entry = NULL;
    for (const flm_xml *outer = place->parent; outer && !entry; outer = outer->parent)
        entry = flm_store_find(&reader->store, outer, name);
    if (!entry) entry = flm_store_find(&reader->store, &document->units, name);
    if (entry && !entry->unit) FLM_TRY(define(reader, entry, depth + 1));
    if ((*unit = entry ? entry->unit : find_standard(name))) return FLM_OK;
    return flm_xml_fail(place, FLM_ERROR_INPUT, "the unit \"%s\" is not defined", name);
}

flm_status flm_cellml_find_unit(flm_cellml_reader *reader, const flm_cellml_document *document,
                                const flm_xml *element, const flm_cellml_unit **unit) {
    const char *name;
    FLM_TRY(flm_xml_name(element, "units", &name));
    return resolve(reader, document, element, name, 0, unit);
}

double flm_cellml_conversion(const flm_cellml_unit *from, const flm_cellml_unit *to) {
    for (int i = 0; i < FLM_CELLML_MAX_BASE_UNITS; i++)
        if (fabsf(from->exponents[i] - to->exponents[i]) > 1e-4F) return 0;
    const double factor = from->multiplier / to->multiplier * pow(10, from->power - to->power);
    return fabs(factor - 1) < 1e-14 ? 1 : factor;
}

double flm_cellml_milliseconds(const flm_cellml_unit *unit) {
    return flm_cellml_conversion(unit, &(flm_cellml_unit){1, -3, 0, {0, 0, 1}});
}

double flm_cellml_millivolts(const flm_cellml_unit *unit) {
    return flm_cellml_conversion(unit, &(flm_cellml_unit){1, -3, 0, {1, 2, -3, -1}});
}
