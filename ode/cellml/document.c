/* Loads a file and those that it imports, and indexes their components, units and annotations. */
#include "ode/cellml/reader.h"
#include "src/core/file.h"

#include <ctype.h>
#include <limits.h>

static flm_status load(flm_cellml_reader *reader, const char *path, int depth,
                       const flm_cellml_document **loaded);

static flm_status add_entry(flm_cellml_reader *reader, const flm_cellml_document *document,
                            const void *scope, const flm_xml *element,
                            const flm_cellml_document *imported, flm_cellml_entry **added) {
    FLM_TRY(FLM_STORE_NEW(&reader->store, *added, 1));
    flm_cellml_entry *entry = *added;
    *entry = (flm_cellml_entry){.element = element, .document = document, .imported = imported};
    FLM_TRY(flm_xml_name(element, "name", &entry->name));
    const char *reference = flm_xml_is(element, "units") ? "units_ref" : "component_ref";
    if (imported) FLM_TRY(flm_xml_name(element, reference, &entry->imported_name));
    const flm_cellml_entry *earlier = flm_store_find(&reader->store, scope, entry->name);
    if (earlier)
        return flm_xml_fail(element, FLM_ERROR_INPUT, "the %s \"%s\" is already defined on line %d",
                            flm_xml_is(element, "units") ? "unit" : "component", entry->name,
                            earlier->element->line);
    return flm_store_define(&reader->store, scope, entry->name, entry);
}

/* The children of a <model> or of an <import>. A component's own units have it as their scope. */
static flm_status add_entries(flm_cellml_reader *reader, const flm_cellml_document *document,
                              const flm_xml *parent, const flm_cellml_document *imported) {
    flm_cellml_entry *entry;
    const char *first = NULL;
    FLM_XML_EACH(child, parent) {
        if (flm_xml_is(child, "units"))
            FLM_TRY(add_entry(reader, document, &document->units, child, imported, &entry));
        if (!flm_xml_is(child, "component")) continue;
        FLM_TRY(add_entry(reader, document, &document->components, child, imported, &entry));
        if (!first || child->space == FLM_XML_CELLML_2) first = entry->name;
        entry->shares_with = first;
        FLM_XML_EACH(units, child) {
            if (flm_xml_is(units, "units"))
                FLM_TRY(add_entry(reader, document, child, units, NULL, &entry));
        }
    }
    return FLM_OK;
}

/* A reference is a URI: it has a scheme if a colon comes before any slash, and %20 is a space. */
static flm_status path_of_import(flm_store *store, const flm_xml *import, char **path) {
    const char *href = flm_xml_attribute(import, "href");
    if (!href || !*href)
        return flm_xml_fail(import, FLM_ERROR_INPUT, "<import> needs the attribute xlink:href");
    if (href[strcspn(href, ":/")] == ':' || !strncmp(href, "//", 2))
        return flm_xml_fail(import, FLM_ERROR_UNSUPPORTED,
                            "the import \"%s\" is a URL, and only local files are read; download "
                            "it and give its path",
                            href);
    char *decoded;
    FLM_TRY(FLM_STORE_NEW(store, decoded, strlen(href) + 1));
    for (char *next = decoded; *href; next++) {
        const bool escaped = *href == '%' && isxdigit((unsigned char)href[1]) &&
                             isxdigit((unsigned char)href[2]) && strncmp(href, "%00", 3) != 0;
        *next = escaped ? (char)strtol((char[]){href[1], href[2], '\0'}, NULL, 16) : *href;
        href += escaped ? 3 : 1;
    }
    return flm_path_resolve(import->file, decoded, path);
}

static flm_status add_import(flm_cellml_reader *reader, const flm_cellml_document *document,
                             const flm_xml *import, int depth) {
    FLM_TRY(FLM_XML_EXPECT(import, "component", "units"));
    if (depth == FLM_CELLML_MAX_CHAIN)
        return flm_xml_fail(import, FLM_ERROR_LIMIT, "imports are nested more than %d deep",
                            FLM_CELLML_MAX_CHAIN);
    char *path;
    FLM_TRY(path_of_import(&reader->store, import, &path));
    const flm_cellml_document *imported;
    const flm_status status = load(reader, path, depth + 1, &imported);
    free(path);
    /* What is wrong inside a file that could be parsed already has its place. */
    FLM_TRY(imported ? status : flm_error_locate(status, "%s:%d", import->file, import->line));
    return add_entries(reader, document, import, imported);
}

flm_status flm_cellml_find_component(flm_cellml_reader *reader, const flm_cellml_document *document,
                                     const flm_xml *element, const char *attribute,
                                     flm_cellml_entry **entry) {
    const char *name;
    FLM_TRY(flm_xml_name(element, attribute, &name));
    if ((*entry = flm_store_find(&reader->store, &document->components, name))) return FLM_OK;
    return flm_xml_fail(
        element, FLM_ERROR_INPUT, "%s has no component \"%s\"",
        document->model->file == element->file ? "the model" : document->model->file, name);
}

static flm_status encapsulate(flm_cellml_reader *reader, const flm_cellml_document *document,
                              const flm_xml *element, flm_cellml_entry *parent) {
    FLM_XML_EACH(reference, element) {
        if (!flm_xml_is(reference, "component_ref")) continue;
        flm_cellml_entry *child;
        FLM_TRY(flm_cellml_find_component(reader, document, reference, "component", &child));
        if (parent && child->parent && child->parent != parent)
            return flm_xml_fail(reference, FLM_ERROR_INPUT,
                                "both \"%s\" and \"%s\" encapsulate the component \"%s\"",
                                child->parent->name, parent->name, child->name);
        if (parent && !child->parent) {
            child->parent = parent;
            child->next_sibling = parent->first_child;
            parent->first_child = child;
        }
        FLM_TRY(encapsulate(reader, document, reference, child));
    }
    return FLM_OK;
}

/* Other groups of CellML 1, such as containment, have no bearing on the mathematics. */
static bool is_encapsulation(const flm_xml *element) {
    if (!flm_xml_is(element, "group")) return flm_xml_is(element, "encapsulation");
    FLM_XML_EACH(child, element) {
        const char *relationship = flm_xml_attribute(child, "relationship");
        if (relationship && !strcmp(relationship, "encapsulation")) return true;
    }
    return false;
}

/* Records each "#id is TERM" in the terms of Chaste and the Cardiac Electrophysiology Web Lab. */
static flm_status add_annotations(flm_store *store, const flm_cellml_document *document,
                                  const flm_xml *element, const char *about) {
    static const char vocabulary[] = "oxford-metadata#";
    FLM_XML_EACH(child, element) {
        if (child->space == FLM_XML_MATHML) continue;
        const char *resource = flm_xml_attribute(child, "resource");
        const char *id = about && resource ? strchr(about, '#') : NULL;
        char *term = id && !strcmp(child->name, "is") ? strstr(resource, vocabulary) : NULL;
        if (term && !flm_store_find(store, &document->annotations, id + 1))
            FLM_TRY(
                flm_store_define(store, &document->annotations, id + 1, term + strlen(vocabulary)));
        FLM_TRY(add_annotations(store, document, child, flm_xml_attribute(child, "about")));
    }
    return FLM_OK;
}

static flm_status index_document(flm_cellml_reader *reader, const flm_cellml_document *document,
                                 int depth) {
    const flm_xml *model = document->model;
    FLM_TRY(FLM_XML_EXPECT(model, "import", "units", "component", "connection", "group",
                           "encapsulation"));
    FLM_TRY(add_entries(reader, document, model, NULL));
    FLM_XML_EACH(child, model) {
        if (flm_xml_is(child, "import")) FLM_TRY(add_import(reader, document, child, depth));
    }
    FLM_XML_EACH(child, model) {
        if (is_encapsulation(child)) FLM_TRY(encapsulate(reader, document, child, NULL));
    }
    return add_annotations(&reader->store, document, model, NULL);
}

static flm_status parse(flm_cellml_reader *reader, const char *path,
                        flm_cellml_document *document) {
    if (++reader->files > FLM_CELLML_MAX_FILES)
        return flm_fail(FLM_ERROR_LIMIT, "the model has more than %d files", FLM_CELLML_MAX_FILES);
    FLM_TRY(flm_store_string(&reader->store, path, strlen(path), &path));
    flm_text content;
    FLM_TRY(flm_file_read(path, FLM_MAX_MODEL_BYTES - reader->bytes, &content));
    reader->bytes += content.length;
    const int before = reader->elements;
    const flm_status status =
        flm_xml_parse(&reader->store, path, &content, &reader->elements, &document->model);
    document->elements = reader->elements - before;
    flm_text_free(&content);
    return status;
}

/* A file is loaded once, by whatever path it is reached. */
static flm_status load(flm_cellml_reader *reader, const char *path, int depth,
                       const flm_cellml_document **loaded) {
    char real_path[PATH_MAX];
    const char *identity = realpath(path, real_path) ? real_path : path;
    flm_cellml_document *document = flm_store_find(&reader->store, &reader->files, identity);
    *loaded = document && !document->loading ? document : NULL;
    if (*loaded) return FLM_OK;
    if (document) return flm_fail(FLM_ERROR_INPUT, "the imports form a cycle through %s", path);

    FLM_TRY(FLM_STORE_NEW(&reader->store, document, 1));
    FLM_TRY(flm_store_string(&reader->store, identity, strlen(identity), &identity));
    FLM_TRY(flm_store_define(&reader->store, &reader->files, identity, document));
    FLM_TRY(parse(reader, path, document));
    *loaded = document;
    document->loading = true;
    FLM_TRY(index_document(reader, document, depth));
    document->loading = false;
    return FLM_OK;
}

flm_status flm_cellml_load(flm_cellml_reader *reader, const char *path,
                           const flm_cellml_document **document) {
    return load(reader, path, 0, document);
}
