/* What the stages of the CellML reader share. In order, they
 * - load the documents: the file and those that it imports (document.c);
 * - make the components that the model uses, and connect their variables (component.c, units.c);
 * - find what each equation defines (cellml.c), and translate its other side (mathml.c). */
#ifndef FLM_ODE_CELLML_READER_H
#define FLM_ODE_CELLML_READER_H

#include "ode/cellml/xml.h"
#include "ode/equations/builder.h"

enum {
    FLM_CELLML_MAX_FILES = 256,
    FLM_CELLML_MAX_CHAIN = 32,              /* of imports, and of units defined by other units */
    FLM_CELLML_MAX_USED_ELEMENTS = 4000000, /* a file counts each time it is imported */
    FLM_CELLML_MAX_BASE_UNITS = 24          /* the seven of the SI among them */
};

/* One unit is multiplier * 10^power of the base units. Prefixes then cancel exactly. */
typedef struct {
    double multiplier, power, offset;
    float exponents[FLM_CELLML_MAX_BASE_UNITS];
} flm_cellml_unit;

typedef struct {
    const flm_xml *model;
    int elements;
    bool loading;
    /* The scopes of its components, of its units, and of what each id is annotated as. */
    char components, units, annotations;
} flm_cellml_document;

/* A <component> or a <units> of a document: its own, or one within an <import>. */
typedef struct flm_cellml_entry {
    const char *name;
    const flm_xml *element;
    const flm_cellml_document *document;
    const flm_cellml_document *imported; /* where it is from, or NULL */
    const char *imported_name;
    /* In CellML 1.1 the components of one <import> come from one copy of the file, and so stay
     * connected. This names the first of those that do. */
    const char *shares_with;
    struct flm_cellml_entry *parent, *first_child, *next_sibling; /* by encapsulation */
    const flm_cellml_unit *unit;                                  /* once it is known */
} flm_cellml_entry;

/* One use of a <component>, and the scope of its variables. */
typedef struct flm_cellml_component {
    const char *name; /* unique in the model */
    const flm_cellml_entry *entry;
    struct flm_cellml_component *next;
} flm_cellml_component;

typedef struct flm_cellml_variable {
    const char *name;
    const flm_xml *element;
    const flm_cellml_component *component;
    const flm_cellml_unit *unit;
    struct flm_cellml_variable *next;
    struct flm_cellml_variable *link; /* towards the root of its connected set; NULL in the root */
    struct flm_cellml_set *set;
} flm_cellml_variable;

/* Connected variables: one quantity, perhaps in several units. */
typedef struct flm_cellml_set {
    const flm_cellml_variable *source; /* gives the name and the unit */
    const flm_xml *equation;
    bool is_state;
    int index; /* in the builder */
} flm_cellml_set;

typedef struct {
    flm_builder *builder;
    flm_store store;
    int files, elements;
    int64_t bytes;
    const char *base_units[FLM_CELLML_MAX_BASE_UNITS]; /* the names of the model's own */
    flm_cellml_component *components;
    flm_cellml_variable *variables;
    flm_cellml_set *time;
} flm_cellml_reader;

/* document.c */
flm_status flm_cellml_load(flm_cellml_reader *reader, const char *path,
                           const flm_cellml_document **document);

/* The entry for the component that an element names, in a document. */
flm_status flm_cellml_find_component(flm_cellml_reader *reader, const flm_cellml_document *document,
                                     const flm_xml *element, const char *attribute,
                                     flm_cellml_entry **entry);

/* component.c: fills the reader's lists, in the order of the files, and gives each variable its
 * set. */
flm_status flm_cellml_instantiate(flm_cellml_reader *reader, const flm_cellml_document *document);

/* `place` is the element that uses the name. */
flm_status flm_cellml_find_variable(flm_cellml_reader *reader,
                                    const flm_cellml_component *component, const flm_xml *place,
                                    const char *name, flm_cellml_variable **variable);

/* units.c: the unit that an element's attribute `units` names, within a document. */
flm_status flm_cellml_find_unit(flm_cellml_reader *reader, const flm_cellml_document *document,
                                const flm_xml *element, const flm_cellml_unit **unit);

/* What a value in one unit is multiplied by to be in the other; 0 if their dimensions differ. */
double flm_cellml_conversion(const flm_cellml_unit *from, const flm_cellml_unit *to);
double flm_cellml_milliseconds(const flm_cellml_unit *unit);
double flm_cellml_millivolts(const flm_cellml_unit *unit);

/* mathml.c: a variable, or its derivative if there is a time. */
typedef struct {
    flm_cellml_variable *variable, *time;
} flm_cellml_term;

/* What is inside any <semantics> and needless <apply>. */
const flm_xml *flm_cellml_unwrap(const flm_xml *element);

/* The variable is NULL if the element is any other expression. */
flm_status flm_cellml_read_term(flm_cellml_reader *reader, const flm_cellml_component *component,
                                const flm_xml *element, flm_cellml_term *term);

/* A term in the units of its component, and the factor that takes the builder's value there. */
flm_expression flm_cellml_term_value(flm_builder *builder, flm_cellml_term term);
double flm_cellml_term_scale(flm_cellml_term term);

flm_status flm_cellml_translate(flm_cellml_reader *reader, const flm_cellml_component *component,
                                const flm_xml *element, flm_expression *expression);

#endif
