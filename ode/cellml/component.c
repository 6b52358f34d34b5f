/* Makes the components that a model uses, and joins their connected variables into sets.
 *
 * A model uses all the components of its own file. An import takes one component from a fresh copy
 * of another file, with those that it encapsulates and the connections among what was taken. */
#include "ode/cellml/reader.h"

/* One copy of a document, and the scope of the components taken from it. */
typedef struct copy {
    const flm_cellml_document *document;
    struct copy *next;
    char imports; /* the scope of the copies that it imports from */
} copy;

/* A component as one copy knows it. A list of these stands in for recursion over encapsulation. */
typedef struct use {
    copy *copy;
    const flm_cellml_entry *entry;
    const flm_cellml_component *component;
    struct use *next;
} use;

typedef struct {
    flm_cellml_reader *reader;
    flm_store *store;
    copy *copies;
    use *uses;
    int elements, component_count, variable_count;
    /* The ends of the lists. */
    use **next_use;
    flm_cellml_component **next_component;
    flm_cellml_variable **next_variable;
} assembler;

flm_status flm_cellml_find_variable(flm_cellml_reader *reader,
                                    const flm_cellml_component *component, const flm_xml *place,
                                    const char *name, flm_cellml_variable **variable) {
    if ((*variable = flm_store_find(&reader->store, component, name))) return FLM_OK;
    return flm_xml_fail(place, FLM_ERROR_INPUT, "the component \"%s\" has no variable \"%.255s\"",
                        component->name, name);
}

static flm_status add_variable(assembler *model, const flm_cellml_component *component,
                               const flm_xml *element) {
    if (++model->variable_count > FLM_MAX_VARIABLES)
        return flm_xml_fail(element, FLM_ERROR_LIMIT, "the model has more than %d variables",
                            FLM_MAX_VARIABLES);
    flm_cellml_variable *variable;
    FLM_TRY(FLM_STORE_NEW(model->store, variable, 1));
    *variable = (flm_cellml_variable){.element = element, .component = component};
    FLM_TRY(flm_xml_name(element, "name", &variable->name));
    FLM_TRY(
        flm_cellml_find_unit(model->reader, component->entry->document, element, &variable->unit));
    const flm_cellml_variable *earlier = flm_store_find(model->store, component, variable->name);
    if (earlier)
        return flm_xml_fail(element, FLM_ERROR_INPUT,
                            "the variable \"%s\" is already declared on line %d", variable->name,
                            earlier->element->line);
    *model->next_variable = variable;
    model->next_variable = &variable->next;
    return flm_store_define(model->store, component, variable->name, variable);
}

/* A second component of one name, as from a second import of a file, is NAME_2. */
static flm_status name_component(assembler *model, const char *wanted, const char **name) {
    const void *scope = &model->reader->components;
    char numbered[FLM_XML_MAX_NAME + 16];
    int *repeats = flm_store_find(model->store, scope, wanted);
    *name = wanted;
    while (flm_store_find(model->store, scope, *name)) {
        flm_format(numbered, sizeof numbered, "%s_%d", wanted, ++*repeats + 1);
        *name = numbered;
    }
    FLM_TRY(flm_store_string(model->store, *name, strlen(*name), name));
    FLM_TRY(FLM_STORE_NEW(model->store, repeats, 1));
    return flm_store_define(model->store, scope, *name, repeats);
}

static flm_status add_component(assembler *model, const flm_cellml_entry *entry, const char *name,
                                const flm_cellml_component **added) {
    if (++model->component_count > FLM_MAX_VARIABLES)
        return flm_xml_fail(entry->element, FLM_ERROR_LIMIT,
                            "the model has more than %d components", FLM_MAX_VARIABLES);
    flm_cellml_component *component;
    FLM_TRY(FLM_STORE_NEW(model->store, component, 1));
    component->entry = entry;
    FLM_TRY(name_component(model, name, &component->name));
    *added = *model->next_component = component;
    model->next_component = &component->next;
    FLM_XML_EACH(child, entry->element) {
        if (flm_xml_is(child, "variable")) FLM_TRY(add_variable(model, component, child));
        if (flm_xml_is(child, "reaction") || flm_xml_is(child, "reset"))
            return flm_xml_fail(child, FLM_ERROR_UNSUPPORTED,
                                "the component \"%s\" has a <%s>, and %ss are not supported; write "
                                "it as differential equations",
                                name, child->name, child->name);
    }
    return FLM_XML_EXPECT(entry->element, "variable", "units", "math");
}

static flm_status add_copy(assembler *model, const flm_cellml_document *document,
                           const flm_xml *place, copy **added) {
    if ((model->elements += document->elements) > FLM_CELLML_MAX_USED_ELEMENTS)
        return flm_xml_fail(place, FLM_ERROR_LIMIT,
                            "the imports expand the model to more than %d elements",
                            FLM_CELLML_MAX_USED_ELEMENTS);
    FLM_TRY(FLM_STORE_NEW(model->store, *added, 1));
    **added = (copy){.document = document, .next = model->copies};
    model->copies = *added;
    return FLM_OK;
}

/* An <import> that takes one component twice, under two names, means two of them. */
static flm_status copy_for_import(assembler *model, copy *importer, const flm_cellml_entry *entry,
                                  copy **imported) {
    *imported = flm_store_find(model->store, &importer->imports, entry->shares_with);
    if (*imported && !flm_store_find(model->store, *imported, entry->imported_name)) return FLM_OK;
    const bool first = !*imported;
    FLM_TRY(add_copy(model, entry->imported, entry->element, imported));
    return first ? flm_store_define(model->store, &importer->imports, entry->shares_with, *imported)
                 : FLM_OK;
}

/* Takes a component from a copy. `name` is what the outermost file that knows it calls it. */
static flm_status take(assembler *model, copy *from, const flm_cellml_entry *entry,
                       const char *name, const flm_cellml_component **component) {
    if (entry->imported) {
        copy *imported;
        flm_cellml_entry *original;
        FLM_TRY(flm_cellml_find_component(model->reader, entry->imported, entry->element,
                                          "component_ref", &original));
        FLM_TRY(copy_for_import(model, from, entry, &imported));
        FLM_TRY(take(model, imported, original, name, component));
    } else {
        FLM_TRY(add_component(model, entry, name, component));
    }
    use *taken;
    FLM_TRY(FLM_STORE_NEW(model->store, taken, 1));
    *taken = (use){from, entry, *component, NULL};
    *model->next_use = taken;
    model->next_use = &taken->next;
    return flm_store_define(model->store, from, entry->name, taken);
}

static flm_status take_children(assembler *model, copy *root, const flm_xml *parent) {
    FLM_XML_EACH(element, parent) {
        if (flm_xml_is(element, "import")) FLM_TRY(take_children(model, root, element));
        if (!flm_xml_is(element, "component")) continue;
        flm_cellml_entry *entry;
        const flm_cellml_component *component;
        FLM_TRY(flm_cellml_find_component(model->reader, root->document, element, "name", &entry));
        FLM_TRY(take(model, root, entry, entry->name, &component));
    }
    return FLM_OK;
}

static flm_status take_encapsulated(assembler *model) {
    const flm_cellml_component *component;
    for (const use *parent = model->uses; parent; parent = parent->next)
        for (const flm_cellml_entry *child = parent->entry->first_child; child;
             child = child->next_sibling)
            if (!flm_store_find(model->store, parent->copy, child->name))
                FLM_TRY(take(model, parent->copy, child, child->name, &component));
    return FLM_OK;
}

static flm_cellml_variable *root_of(flm_cellml_variable *variable) {
    for (; variable->link; variable = variable->link)
        if (variable->link->link) variable->link = variable->link->link;
    return variable;
}

static bool is_dimensionless(const flm_cellml_unit *unit) {
    return flm_cellml_conversion(unit, &(flm_cellml_unit){.multiplier = 1}) != 0;
}

/* Authors write "dimensionless" where they left a unit out, so that mismatch is only a notice. */
static flm_status check_units(flm_listener listener, const flm_xml *place,
                              const flm_cellml_variable *a, const flm_cellml_variable *b) {
    const bool convertible = flm_cellml_conversion(a->unit, b->unit) != 0;
    if (convertible && a->unit->offset == b->unit->offset) return FLM_OK;
    char pair[8 * FLM_XML_MAX_NAME];
    flm_format(pair, sizeof pair, "%s.%s (%s) is connected to %s.%s (%s)", a->component->name,
               a->name, flm_xml_attribute(a->element, "units"), b->component->name, b->name,
               flm_xml_attribute(b->element, "units"));
    if (convertible)
        return flm_xml_fail(place, FLM_ERROR_UNSUPPORTED,
                            "%s, and conversion with an offset is not supported", pair);
    if (!is_dimensionless(a->unit) && !is_dimensionless(b->unit))
        return flm_xml_fail(place, FLM_ERROR_INPUT, "%s, which has other dimensions", pair);
    flm_notify(listener, "%s:%d: %s; the value passes unconverted", place->file, place->line, pair);
    return FLM_OK;
}

static void join(flm_cellml_variable *a, flm_cellml_variable *b) {
    a = root_of(a);
    b = root_of(b);
    if (a != b) b->link = a;
}

static flm_status connect(assembler *model, const copy *within, const flm_xml *connection) {
    static const char *const components[] = {"component_1", "component_2"};
    static const char *const variables[] = {"variable_1", "variable_2"};
    FLM_TRY(FLM_XML_EXPECT(connection, "map_components", "map_variables"));
    const flm_xml *pair = flm_xml_child(connection, "map_components");
    const use *ends[2];
    for (int i = 0; i < 2; i++) {
        flm_cellml_entry *entry;
        FLM_TRY(flm_cellml_find_component(model->reader, within->document, pair ? pair : connection,
                                          components[i], &entry));
        if (!(ends[i] = flm_store_find(model->store, within, entry->name))) return FLM_OK;
    }
    FLM_XML_EACH(map, connection) {
        if (!flm_xml_is(map, "map_variables")) continue;
        flm_cellml_variable *mapped[2];
        for (int i = 0; i < 2; i++) {
            const char *name;
            FLM_TRY(flm_xml_name(map, variables[i], &name));
            FLM_TRY(
                flm_cellml_find_variable(model->reader, ends[i]->component, map, name, &mapped[i]));
        }
        FLM_TRY(check_units(model->reader->builder->listener, map, mapped[0], mapped[1]));
        join(mapped[0], mapped[1]);
    }
    return FLM_OK;
}

flm_status flm_cellml_instantiate(flm_cellml_reader *reader, const flm_cellml_document *document) {
    assembler model = {.reader = reader,
                       .store = &reader->store,
                       .next_use = &model.uses,
                       .next_component = &reader->components,
                       .next_variable = &reader->variables};
    copy *root;
    FLM_TRY(add_copy(&model, document, document->model, &root));
    FLM_TRY(take_children(&model, root, document->model));
    FLM_TRY(take_encapsulated(&model));
    for (const copy *within = model.copies; within; within = within->next) {
        FLM_XML_EACH(element, within->document->model) {
            if (flm_xml_is(element, "connection")) FLM_TRY(connect(&model, within, element));
        }
    }
    for (flm_cellml_variable *variable = reader->variables; variable; variable = variable->next) {
        flm_cellml_variable *first = root_of(variable);
        if (!first->set) FLM_TRY(FLM_STORE_NEW(&reader->store, first->set, 1));
        variable->set = first->set;
    }
    return FLM_OK;
}
