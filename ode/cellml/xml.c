#include "ode/cellml/xml.h"

#include "src/core/file.h"
#include "src/core/number.h"

#include <math.h>

#define XML_DTD /* declares expat's limits on the expansion of entities */
#include <expat.h>

/* Namespaces, attributes and texts are read again at each use, so their sizes have limits too. */
enum { MAX_ATTRIBUTES = 64, MAX_VALUE_BYTES = 4096 };
enum { SEPARATOR = '\n', FREE_EXPANSION_BYTES = 1 << 20, MAX_EXPANSION_FACTOR = 2 };
static const char white_space[] = " \t\r\n";

typedef struct {
    XML_Parser parser;
    flm_store *store;
    flm_status status;
    flm_xml place;          /* the file and the line of what is being parsed */
    int skipped_lines;      /* before what the parser was given */
    int count;              /* of elements */
    int depth, kept_depth;  /* they differ inside an element that is left out */
    flm_xml *open, *closed; /* the innermost kept element, and its latest child */
    flm_text text;          /* since the latest tag */
} tree_builder;

/* Expat writes a name as its namespace, the separator and the local name. */
static const char *local_name(const char *name) {
    const char *separator = strrchr(name, SEPARATOR);
    return separator ? separator + 1 : name;
}

static flm_xml_space space_of(const char *name) {
    static const struct {
        const char *start;
        flm_xml_space space;
    } spaces[] = {{"http://www.cellml.org/cellml/1.0#", FLM_XML_CELLML_1},
                  {"http://www.cellml.org/cellml/1.1#", FLM_XML_CELLML_1},
                  {"http://www.cellml.org/cellml/2.0#", FLM_XML_CELLML_2},
                  {"http://www.w3.org/1998/Math/MathML", FLM_XML_MATHML},
                  {"http://www.cellml.org/metadata/", FLM_XML_METADATA},
                  {"http://www.w3.org/1999/xlink", FLM_XML_METADATA},
                  {"http://www.w3.org/1999/02/22-rdf-syntax-ns#", FLM_XML_METADATA},
                  {"http://biomodels.net/biology-qualifiers/", FLM_XML_METADATA}};
    for (int i = 0; i < FLM_LENGTH(spaces); i++)
        if (!strncmp(name, spaces[i].start, strlen(spaces[i].start))) return spaces[i].space;
    return FLM_XML_FOREIGN;
}

static flm_status store_trimmed(flm_store *store, const char *text, const char **copy) {
    text += strspn(text, white_space);
    size_t length = strlen(text);
    while (length && strchr(white_space, text[length - 1])) length--;
    *copy = "";
    return length ? flm_store_string(store, text, length, copy) : FLM_OK;
}

static const flm_xml *here(tree_builder *tree) {
    tree->place.line = tree->skipped_lines + (int)XML_GetCurrentLineNumber(tree->parser);
    return &tree->place;
}

static flm_status too_long(const flm_xml *place, const char *text, int limit) {
    return flm_xml_fail(place, FLM_ERROR_LIMIT, "\"%.40s...\" is over %d bytes long", text, limit);
}

/* Gives the text since the latest tag to the MathML element that it belongs to. */
static flm_status finish_text(tree_builder *tree) {
    FLM_TRY(tree->text.status);
    if (!tree->text.length) return FLM_OK;
    tree->text.length = 0;
    const char *text;
    FLM_TRY(store_trimmed(tree->store, tree->text.data, &text));
    if (!*text) return FLM_OK;
    flm_xml *owner = tree->closed ? tree->closed : tree->open;
    const bool leaf = flm_xml_is(tree->open, "cn") || flm_xml_is(tree->open, "ci");
    if (!leaf || *owner->text)
        return flm_xml_fail(owner, FLM_ERROR_INPUT, "stray text \"%.40s\" in <%s>", text,
                            tree->open->name);
    if (strlen(text) > FLM_XML_MAX_NAME) return too_long(owner, text, FLM_XML_MAX_NAME);
    owner->text = text;
    return FLM_OK;
}

static flm_status copy_attributes(flm_store *store, const char **attributes, flm_xml *element) {
    int count = 0;
    while (attributes[count]) count++;
    if (count > 2 * MAX_ATTRIBUTES)
        return flm_xml_fail(element, FLM_ERROR_LIMIT, "<%s> has more than %d attributes",
                            element->name, MAX_ATTRIBUTES);
    FLM_TRY(FLM_STORE_NEW(store, element->attributes, count + 1));
    for (const char **copy = element->attributes; *attributes; attributes += 2) {
        const char *name = local_name(*attributes);
        if (name != *attributes && space_of(*attributes) == FLM_XML_FOREIGN) continue;
        if (strlen(attributes[1]) > MAX_VALUE_BYTES)
            return too_long(element, attributes[1], MAX_VALUE_BYTES);
        FLM_TRY(store_trimmed(store, name, copy++));
        FLM_TRY(store_trimmed(store, attributes[1], copy++));
    }
    return FLM_OK;
}

/* Mathematics in a mistyped namespace must not be passed over as documentation is. */
static flm_status check_namespace(tree_builder *tree, flm_xml_space space, const char *name) {
    if (!tree->open && (space > FLM_XML_CELLML_2 || strcmp(name, "model") != 0))
        return flm_xml_fail(here(tree), FLM_ERROR_INPUT,
                            "this is not a CellML file: its root, <%s>, is not a <model> in the "
                            "namespace of CellML 1.0, 1.1 or 2.0",
                            name);
    const bool mathematics = (flm_xml_is(tree->open, "component") && !strcmp(name, "math")) ||
                             (tree->open && tree->open->space == FLM_XML_MATHML);
    if (mathematics && space != FLM_XML_MATHML && space != FLM_XML_METADATA)
        return flm_xml_fail(here(tree), FLM_ERROR_INPUT,
                            "<%s> is not in MathML's namespace; write "
                            "xmlns=\"http://www.w3.org/1998/Math/MathML\"",
                            name);
    return FLM_OK;
}

static flm_status open_element(tree_builder *tree, const char *full_name, const char **attributes) {
    if (++tree->depth > FLM_XML_MAX_DEPTH)
        return flm_xml_fail(here(tree), FLM_ERROR_LIMIT, "elements are nested more than %d deep",
                            FLM_XML_MAX_DEPTH);
    if (++tree->count > FLM_XML_MAX_ELEMENTS)
        return flm_xml_fail(here(tree), FLM_ERROR_LIMIT, "the model has more than %d elements",
                            FLM_XML_MAX_ELEMENTS);
    if (tree->depth > tree->kept_depth + 1) return FLM_OK;
    const flm_xml_space space = space_of(full_name);
    const char *name = local_name(full_name);
    FLM_TRY(check_namespace(tree, space, name));
    const bool in_math = tree->open && tree->open->space == FLM_XML_MATHML;
    const bool annotation = space == FLM_XML_METADATA || !strncmp(name, "annotation", 10);
    if (space == FLM_XML_FOREIGN || (in_math && annotation)) return FLM_OK;

    FLM_TRY(finish_text(tree));
    flm_xml *element;
    FLM_TRY(FLM_STORE_NEW(tree->store, element, 1));
    *element = *here(tree);
    element->space = space;
    element->parent = tree->open;
    if (tree->open) *(tree->closed ? &tree->closed->next : &tree->open->first) = element;
    tree->open = element;
    tree->closed = NULL;
    tree->kept_depth++;
    FLM_TRY(store_trimmed(tree->store, name, &element->name));
    return copy_attributes(tree->store, attributes, element);
}

static flm_status close_element(tree_builder *tree) {
    if (tree->depth-- > tree->kept_depth) return FLM_OK;
    FLM_TRY(finish_text(tree));
    tree->closed = tree->open;
    tree->open = tree->open->parent;
    tree->kept_depth--;
    return FLM_OK;
}

/* Expat may call a handler or two after it was stopped. */
static void stop_on_failure(tree_builder *tree, flm_status status) {
    if ((tree->status = status)) XML_StopParser(tree->parser, XML_FALSE);
}

static void on_start(void *data, const char *name, const char **attributes) {
    tree_builder *tree = data;
    if (!tree->status) stop_on_failure(tree, open_element(tree, name, attributes));
}

static void on_end(void *data, const char *name) {
    (void)name;
    tree_builder *tree = data;
    if (!tree->status) stop_on_failure(tree, close_element(tree));
}

static void on_namespace(void *data, const char *prefix, const char *uri) {
    (void)prefix;
    tree_builder *tree = data;
    if (!tree->status && uri && strlen(uri) > FLM_XML_MAX_NAME)
        stop_on_failure(tree, too_long(here(tree), uri, FLM_XML_MAX_NAME));
}

/* A default would be copied into every element, with no limit on that expansion. */
static void on_attribute_list(void *data, const char *element, const char *name, const char *type,
                              const char *value, int required) {
    (void)element, (void)name, (void)type, (void)value, (void)required;
    tree_builder *tree = data;
    stop_on_failure(tree, flm_xml_fail(here(tree), FLM_ERROR_UNSUPPORTED,
                                       "<!ATTLIST> is not supported; write the attributes out"));
}

static void on_text(void *data, const char *text, int length) {
    tree_builder *tree = data;
    if (tree->open && tree->open->space == FLM_XML_MATHML && tree->depth == tree->kept_depth)
        flm_text_append(&tree->text, text, length);
}

/* An entity from a DTD that is not read is harmless in documentation, and an error in a number. */
static void on_unknown_entity(void *data, const char *name, int is_parameter) {
    if (is_parameter) return;
    on_text(data, "&", 1);
    on_text(data, name, (int)strlen(name));
}

static int on_external_entity(XML_Parser parser, const char *context, const char *base,
                              const char *system_id, const char *public_id) {
    (void)context, (void)base, (void)public_id;
    tree_builder *tree = XML_GetUserData(parser);
    tree->status = flm_xml_fail(here(tree), FLM_ERROR_UNSUPPORTED,
                                "the external entity \"%s\" is not read; use <import>", system_id);
    return XML_STATUS_ERROR;
}

static flm_status run_parser(tree_builder *tree, const flm_text *content) {
    XML_Parser parser = tree->parser;
    XML_SetUserData(parser, tree);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartNamespaceDeclHandler(parser, on_namespace);
    XML_SetAttlistDeclHandler(parser, on_attribute_list);
    XML_SetSkippedEntityHandler(parser, on_unknown_entity);
    XML_SetExternalEntityRefHandler(parser, on_external_entity);
    XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, FREE_EXPANSION_BYTES);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, MAX_EXPANSION_FACTOR);

    /* XML forbids blank lines before its declaration, and pasted files have them. */
    const char *start = flm_skip_byte_order_mark(content->data);
    for (; *start && strchr(white_space, *start); start++) tree->skipped_lines += *start == '\n';
    const int length = (int)(content->data + content->length - start);
    if (XML_Parse(parser, start, length, XML_TRUE) || tree->status) return tree->status;
    const enum XML_Error error = XML_GetErrorCode(parser);
    if (error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
        return flm_xml_fail(here(tree), FLM_ERROR_LIMIT,
                            "entities expand the file to more than 1 MiB and twice its size");
    if (error == XML_ERROR_NO_ELEMENTS && tree->open)
        return flm_xml_fail(here(tree), FLM_ERROR_INPUT, "the file ends inside the <%s> of line %d",
                            tree->open->name, tree->open->line);
    return flm_xml_fail(here(tree), FLM_ERROR_INPUT, "malformed XML: %s", XML_ErrorString(error));
}

flm_status flm_xml_parse(flm_store *store, const char *file, const flm_text *content, int *count,
                         const flm_xml **root) {
    tree_builder tree = {.parser = XML_ParserCreateNS(NULL, SEPARATOR),
                         .store = store,
                         .place = {.file = file, .text = ""},
                         .count = *count};
    if (!tree.parser) return flm_fail(FLM_ERROR_MEMORY, "out of memory for an XML parser");
    const flm_status status = run_parser(&tree, content);
    XML_ParserFree(tree.parser);
    flm_text_free(&tree.text);
    *count = tree.count;
    *root = tree.closed;
    return status;
}

const flm_xml *flm_xml_child(const flm_xml *element, const char *name) {
    FLM_XML_EACH(child, element) {
        if (flm_xml_is(child, name)) return child;
    }
    return NULL;
}

const char *flm_xml_attribute(const flm_xml *element, const char *name) {
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (!strcmp(*pair, name)) return pair[1];
    return NULL;
}

flm_status flm_xml_name(const flm_xml *element, const char *attribute, const char **value) {
    *value = flm_xml_attribute(element, attribute);
    if (!*value || !**value)
        return flm_xml_fail(element, FLM_ERROR_INPUT, "<%s> needs the attribute %s", element->name,
                            attribute);
    return strlen(*value) > FLM_XML_MAX_NAME ? too_long(element, *value, FLM_XML_MAX_NAME) : FLM_OK;
}

flm_status flm_xml_number(const flm_xml *element, const char *text, double *value) {
    const char *end = flm_parse_real(text, value);
    if (end && !*end && isfinite(*value)) return FLM_OK;
    return flm_xml_fail(element, FLM_ERROR_INPUT, "\"%.40s\" in <%s> is not a finite number", text,
                        element->name);
}

flm_status flm_xml_expect(const flm_xml *element, const char *const *children) {
    FLM_XML_EACH(child, element) {
        bool known = child->space == FLM_XML_METADATA;
        for (const char *const *name = children; *name; name++) known |= flm_xml_is(child, *name);
        if (!known)
            return flm_xml_fail(child, FLM_ERROR_INPUT, "<%s> does not belong in <%s>", child->name,
                                element->name);
    }
    return FLM_OK;
}
