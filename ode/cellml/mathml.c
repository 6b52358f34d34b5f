/* Content MathML as expressions of the graph. */
#include "ode/cellml/reader.h"

#include <math.h>

enum { LARGEST_FACTORIAL = 170 }; /* the next one overflows */

typedef enum {
    FUNCTION,      /* op(x) */
    RECIPROCAL,    /* 1 / op(x) */
    OF_RECIPROCAL, /* op(1 / x) */
    FOLD,          /* op(op(x, y), z) */
    RELATION,      /* op(x, y) and op(y, z) */
    CONVERSE,      /* op(y, x) and op(z, y) */
    MINUS,
    ROOT,
    LOGARITHM,
    FACTORIAL,
    QUOTIENT,
    REMAINDER,
    EXCLUSIVE_OR,
    IMPLICATION
} form;

typedef struct {
    const char *name;
    form form;
    flm_op op;
    int fewest, most;      /* operands; no most is 0 */
    const char *qualifier; /* an element that may stand among them */
} operation;

/* clang-format off */
#define UNARY(name, form, op) {name, form, FLM_OP_##op, 1, 1, NULL}
#define BINARY(name, form, op) {name, form, FLM_OP_##op, 2, 2, NULL}
#define N_ARY(name, form, op, fewest) {name, form, FLM_OP_##op, fewest, 0, NULL}
static const operation operations[] = {
    N_ARY("times", FOLD, MULTIPLY, 1),      BINARY("divide", FOLD, DIVIDE),
    N_ARY("plus", FOLD, ADD, 1),            {"minus", MINUS, FLM_OP_SUBTRACT, 1, 2, NULL},
    BINARY("power", FOLD, POWER),           {"root", ROOT, FLM_OP_SQRT, 1, 1, "degree"},
    UNARY("exp", FUNCTION, EXP),            UNARY("ln", FUNCTION, LOG),
    {"log", LOGARITHM, FLM_OP_LOG, 1, 1, "logbase"},
    UNARY("abs", FUNCTION, ABS),            UNARY("factorial", FACTORIAL, MULTIPLY),
    UNARY("floor", FUNCTION, FLOOR),        UNARY("ceiling", FUNCTION, CEIL),
    BINARY("quotient", QUOTIENT, DIVIDE),   BINARY("rem", REMAINDER, DIVIDE),
    N_ARY("min", FOLD, MIN, 1),             N_ARY("max", FOLD, MAX, 1),
    N_ARY("eq", RELATION, EQUAL, 2),        BINARY("neq", RELATION, NOT_EQUAL),
    N_ARY("lt", RELATION, LESS, 2),         N_ARY("leq", RELATION, LESS_EQUAL, 2),
    N_ARY("gt", CONVERSE, LESS, 2),         N_ARY("geq", CONVERSE, LESS_EQUAL, 2),
    N_ARY("and", FOLD, AND, 1),             N_ARY("or", FOLD, OR, 1),
    N_ARY("xor", EXCLUSIVE_OR, NOT_EQUAL, 1),
    UNARY("not", FUNCTION, NOT),            BINARY("implies", IMPLICATION, OR),
    UNARY("sin", FUNCTION, SIN),            UNARY("csc", RECIPROCAL, SIN),
    UNARY("cos", FUNCTION, COS),            UNARY("sec", RECIPROCAL, COS),
    UNARY("tan", FUNCTION, TAN),            UNARY("cot", RECIPROCAL, TAN),
    UNARY("sinh", FUNCTION, SINH),          UNARY("csch", RECIPROCAL, SINH),
    UNARY("cosh", FUNCTION, COSH),          UNARY("sech", RECIPROCAL, COSH),
    UNARY("tanh", FUNCTION, TANH),          UNARY("coth", RECIPROCAL, TANH),
    UNARY("arcsin", FUNCTION, ASIN),        UNARY("arccsc", OF_RECIPROCAL, ASIN),
    UNARY("arccos", FUNCTION, ACOS),        UNARY("arcsec", OF_RECIPROCAL, ACOS),
    UNARY("arctan", FUNCTION, ATAN),        UNARY("arccot", OF_RECIPROCAL, ATAN),
    UNARY("arcsinh", FUNCTION, ASINH),      UNARY("arccsch", OF_RECIPROCAL, ASINH),
    UNARY("arccosh", FUNCTION, ACOSH),      UNARY("arcsech", OF_RECIPROCAL, ACOSH),
    UNARY("arctanh", FUNCTION, ATANH),      UNARY("arccoth", OF_RECIPROCAL, ATANH)};
/* clang-format on */

static const struct {
    const char *name;
    double value;
} constants[] = {{"pi", M_PI}, {"exponentiale", M_E},  {"true", 1},
                 {"false", 0}, {"infinity", INFINITY}, {"notanumber", NAN}};

static const operation *find_operation(const flm_xml *element) {
    for (int i = 0; i < FLM_LENGTH(operations); i++)
        if (flm_xml_is(element, operations[i].name)) return &operations[i];
    return NULL;
}

const flm_xml *flm_cellml_unwrap(const flm_xml *element) {
    for (;; element = element->first) {
        const flm_xml *inner = element->first;
        if (!inner || inner->next) return element;
        const bool needless = flm_xml_is(element, "apply") && !find_operation(inner);
        if (!needless && !flm_xml_is(element, "semantics")) return element;
    }
}

static flm_status find_only_child(const flm_xml *element, const flm_xml **child) {
    *child = element->first;
    if (*child && !(*child)->next) return FLM_OK;
    return flm_xml_fail(element, FLM_ERROR_INPUT, "<%s> must hold one expression", element->name);
}

static flm_status read_number(const flm_xml *cn, double *value) {
    const char *type = flm_xml_attribute(cn, "type"), *base = flm_xml_attribute(cn, "base");
    if (base && strcmp(base, "10") != 0)
        return flm_xml_fail(cn, FLM_ERROR_UNSUPPORTED, "numbers in base %.40s are not supported",
                            base);
    const bool plain =
        !type || !strcmp(type, "real") || !strcmp(type, "integer") || !strcmp(type, "double");
    if (!plain && strcmp(type, "e-notation") != 0 && strcmp(type, "rational") != 0)
        return flm_xml_fail(cn, FLM_ERROR_UNSUPPORTED, "numbers of type %.40s are not supported",
                            type);
    const flm_xml *second = cn->first;
    if (!second) return flm_xml_number(cn, cn->text, value);
    if (plain || !flm_xml_is(second, "sep") || second->next)
        return flm_xml_fail(cn, FLM_ERROR_INPUT,
                            "<cn> can hold only a number, or two and a <sep/> if its type is "
                            "e-notation or rational");
    if (!strcmp(type, "rational")) {
        double denominator;
        FLM_TRY(flm_xml_number(cn, cn->text, value));
        FLM_TRY(flm_xml_number(cn, second->text, &denominator));
        *value /= denominator;
        return FLM_OK;
    }
    /* Read as one number, it is rounded once. */
    char *joined;
    FLM_TRY(flm_string_printf(&joined, "%se%s", cn->text, second->text));
    const flm_status status = flm_xml_number(cn, joined, value);
    free(joined);
    return status;
}

static flm_status check_first_order(const flm_xml *degree) {
    if (!degree) return FLM_OK;
    const flm_xml *cn;
    double order = 0;
    FLM_TRY(find_only_child(degree, &cn));
    if (flm_xml_is(cn, "cn")) FLM_TRY(read_number(cn, &order));
    if (order == 1) return FLM_OK;
    return flm_xml_fail(
        degree, FLM_ERROR_UNSUPPORTED,
        "derivatives of higher order are not supported; give each order a variable");
}

static flm_status read_variable(flm_cellml_reader *reader, const flm_cellml_component *component,
                                const flm_xml *ci, flm_cellml_variable **variable) {
    if (ci->first) return flm_xml_fail(ci, FLM_ERROR_INPUT, "<ci> can hold only a name");
    return flm_cellml_find_variable(reader, component, ci, ci->text, variable);
}

flm_status flm_cellml_read_term(flm_cellml_reader *reader, const flm_cellml_component *component,
                                const flm_xml *element, flm_cellml_term *term) {
    *term = (flm_cellml_term){0};
    element = flm_cellml_unwrap(element);
    if (flm_xml_is(element, "ci"))
        return read_variable(reader, component, element, &term->variable);
    if (!flm_xml_is(element, "apply") || !flm_xml_is(element->first, "diff")) return FLM_OK;

    const flm_xml *bvar = element->first->next;
    const flm_xml *time = flm_xml_is(bvar, "bvar") ? flm_xml_child(bvar, "ci") : NULL;
    if (!time) return flm_xml_fail(element, FLM_ERROR_INPUT, "<diff> needs a <bvar> with a <ci>");
    const flm_xml *degree = flm_xml_is(bvar->next, "degree") ? bvar->next : NULL;
    FLM_TRY(check_first_order(degree));
    FLM_TRY(check_first_order(flm_xml_child(bvar, "degree")));
    const flm_xml *operand = (degree ? degree : bvar)->next;
    if (!operand || operand->next || !flm_xml_is(flm_cellml_unwrap(operand), "ci"))
        return flm_xml_fail(element, FLM_ERROR_UNSUPPORTED,
                            "the derivative of anything but one variable is not supported");
    FLM_TRY(read_variable(reader, component, time, &term->time));
    if (reader->time && term->time->set != reader->time)
        return flm_xml_fail(time, FLM_ERROR_UNSUPPORTED,
                            "derivatives by more than one variable are not supported, and %s.%s is "
                            "not connected to the time of the other equations",
                            component->name, term->time->name);
    return read_variable(reader, component, flm_cellml_unwrap(operand), &term->variable);
}

static double scale_of(const flm_cellml_variable *variable) {
    const double factor = flm_cellml_conversion(variable->set->source->unit, variable->unit);
    return factor != 0 ? factor : 1; /* the connection has had its notice */
}

double flm_cellml_term_scale(flm_cellml_term term) {
    return scale_of(term.variable) / (term.time ? scale_of(term.time) : 1);
}

flm_expression flm_cellml_term_value(flm_builder *builder, flm_cellml_term term) {
    const int index = term.variable->set->index;
    const flm_expression value =
        term.time ? flm_builder_rate(builder, index) : flm_builder_value(builder, index);
    return flm_binary(&builder->graph, FLM_OP_MULTIPLY, value,
                      flm_constant(&builder->graph, flm_cellml_term_scale(term)));
}

static flm_expression divide(flm_graph *graph, flm_expression x, flm_expression y) {
    return flm_binary(graph, FLM_OP_DIVIDE, x, y);
}

/* A product of the factors that x reaches, so that x need not be known yet. */
static flm_expression factorial(flm_graph *graph, flm_expression x) {
    const flm_expression one = flm_constant(graph, 1);
    flm_expression product = one;
    for (int k = 2; k <= LARGEST_FACTORIAL + 1; k++) {
        const flm_expression factor = flm_constant(graph, k);
        const flm_expression reached = flm_binary(graph, FLM_OP_LESS_EQUAL, factor, x);
        product =
            flm_binary(graph, FLM_OP_MULTIPLY, product, flm_select(graph, reached, factor, one));
    }
    const flm_expression whole = flm_unary(graph, FLM_OP_FLOOR, flm_unary(graph, FLM_OP_ABS, x));
    return flm_select(graph, flm_binary(graph, FLM_OP_EQUAL, x, whole), product,
                      flm_constant(graph, NAN));
}

/* Rounds towards zero, so that a remainder has the sign of the dividend. */
static flm_expression quotient(flm_graph *graph, flm_expression x, flm_expression y) {
    const flm_expression ratio = divide(graph, x, y);
    return flm_select(graph, flm_binary(graph, FLM_OP_LESS, ratio, flm_constant(graph, 0)),
                      flm_unary(graph, FLM_OP_CEIL, ratio), flm_unary(graph, FLM_OP_FLOOR, ratio));
}

/* `qualifier` is -1 if there is none. */
static flm_expression apply_to_one(flm_graph *graph, const operation *how, flm_expression x,
                                   flm_expression qualifier) {
    const flm_expression one = flm_constant(graph, 1);
    switch (how->form) {
    case FUNCTION: return flm_unary(graph, how->op, x);
    case RECIPROCAL: return divide(graph, one, flm_unary(graph, how->op, x));
    case OF_RECIPROCAL: return flm_unary(graph, how->op, divide(graph, one, x));
    case MINUS: return flm_unary(graph, FLM_OP_NEGATE, x);
    case FACTORIAL: return factorial(graph, x);
    case ROOT:
        if (qualifier < 0 || qualifier == flm_constant(graph, 2))
            return flm_unary(graph, FLM_OP_SQRT, x);
        return flm_binary(graph, FLM_OP_POWER, x, divide(graph, one, qualifier));
    case LOGARITHM:
        if (qualifier < 0) qualifier = flm_constant(graph, 10);
        return divide(graph, flm_unary(graph, FLM_OP_LOG, x),
                      flm_unary(graph, FLM_OP_LOG, qualifier));
    default: return x;
    }
}

static flm_expression apply_to_two(flm_graph *graph, const operation *how, flm_expression x,
                                   flm_expression y) {
    switch (how->form) {
    case CONVERSE: return flm_binary(graph, how->op, y, x);
    case QUOTIENT: return quotient(graph, x, y);
    case REMAINDER:
        return flm_binary(graph, FLM_OP_SUBTRACT, x,
                          flm_binary(graph, FLM_OP_MULTIPLY, y, quotient(graph, x, y)));
    case EXCLUSIVE_OR:
        return flm_binary(graph, how->op, flm_unary(graph, FLM_OP_NOT, x),
                          flm_unary(graph, FLM_OP_NOT, y));
    case IMPLICATION: return flm_binary(graph, how->op, flm_unary(graph, FLM_OP_NOT, x), y);
    default: return flm_binary(graph, how->op, x, y);
    }
}

static flm_status unsupported(const flm_xml *element) {
    return flm_xml_fail(element, FLM_ERROR_UNSUPPORTED,
                        "MathML's <%s> is not supported, or not in this place", element->name);
}

static flm_status translate_apply(flm_cellml_reader *reader, const flm_cellml_component *component,
                                  const flm_xml *apply, flm_expression *result) {
    flm_graph *graph = &reader->builder->graph;
    if (!apply->first) return flm_xml_fail(apply, FLM_ERROR_INPUT, "<apply> is empty");
    const operation *how = find_operation(apply->first);
    if (!how) return unsupported(apply->first);
    const bool chain = how->form == RELATION || how->form == CONVERSE;
    flm_expression qualifier = -1, previous = -1, operand;
    int count = 0;
    for (const flm_xml *child = apply->first->next; child; child = child->next) {
        if (how->qualifier && qualifier < 0 && flm_xml_is(child, how->qualifier)) {
            const flm_xml *inner;
            FLM_TRY(find_only_child(child, &inner));
            FLM_TRY(flm_cellml_translate(reader, component, inner, &qualifier));
            continue;
        }
        FLM_TRY(flm_cellml_translate(reader, component, child, &operand));
        if (++count == 1 || how->most == 1)
            *result = operand;
        else if (chain && count > 2)
            *result =
                flm_binary(graph, FLM_OP_AND, *result, apply_to_two(graph, how, previous, operand));
        else
            *result = apply_to_two(graph, how, *result, operand);
        previous = operand;
    }
    if (count < how->fewest || (how->most && count > how->most))
        return flm_xml_fail(apply, FLM_ERROR_INPUT, "<%s> cannot have %d operand%s", how->name,
                            count, count == 1 ? "" : "s");
    if (count == 1) *result = apply_to_one(graph, how, *result, qualifier);
    return FLM_OK;
}

/* MathML leaves the value open where no piece holds and there is no <otherwise>. It is 0 here, as
 * in Myokit: published pulses, and pieces that meet at one voltage, count on that. */
static flm_status translate_piecewise(flm_cellml_reader *reader,
                                      const flm_cellml_component *component,
                                      const flm_xml *piecewise, flm_expression *result) {
    flm_graph *graph = &reader->builder->graph;
    FLM_TRY(FLM_XML_EXPECT(piecewise, "piece", "otherwise"));
    if (!piecewise->first) return flm_xml_fail(piecewise, FLM_ERROR_INPUT, "<piecewise> is empty");
    /* The first piece that holds wins, so the choices are nested from the last one outwards. */
    struct piece {
        flm_expression value, condition;
        struct piece *before;
    } *last = NULL;
    const flm_xml *otherwise = NULL;
    FLM_XML_EACH(child, piecewise) {
        const flm_xml *value = child->first;
        if (flm_xml_is(child, "otherwise")) {
            if (otherwise) return flm_xml_fail(child, FLM_ERROR_INPUT, "a second <otherwise>");
            FLM_TRY(find_only_child(child, &otherwise));
            continue;
        }
        if (!value || !value->next || value->next->next)
            return flm_xml_fail(child, FLM_ERROR_INPUT,
                                "<piece> must hold a value and a condition");
        struct piece *piece;
        FLM_TRY(FLM_STORE_NEW(&reader->store, piece, 1));
        FLM_TRY(flm_cellml_translate(reader, component, value, &piece->value));
        FLM_TRY(flm_cellml_translate(reader, component, value->next, &piece->condition));
        piece->before = last;
        last = piece;
    }
    *result = flm_constant(graph, 0);
    if (otherwise) FLM_TRY(flm_cellml_translate(reader, component, otherwise, result));
    for (; last; last = last->before)
        *result = flm_select(graph, last->condition, last->value, *result);
    return FLM_OK;
}

flm_status flm_cellml_translate(flm_cellml_reader *reader, const flm_cellml_component *component,
                                const flm_xml *element, flm_expression *expression) {
    flm_graph *graph = &reader->builder->graph;
    FLM_TRY(flm_error_locate(graph->status, "%s:%d", element->file, element->line));
    element = flm_cellml_unwrap(element);
    flm_cellml_term term;
    FLM_TRY(flm_cellml_read_term(reader, component, element, &term));
    if (term.variable) {
        *expression = flm_cellml_term_value(reader->builder, term);
        return FLM_OK;
    }
    if (flm_xml_is(element, "apply"))
        return translate_apply(reader, component, element, expression);
    if (flm_xml_is(element, "piecewise"))
        return translate_piecewise(reader, component, element, expression);
    if (flm_xml_is(element, "cn")) {
        double value;
        FLM_TRY(read_number(element, &value));
        *expression = flm_constant(graph, value);
        return FLM_OK;
    }
    for (int i = 0; i < FLM_LENGTH(constants); i++)
        if (flm_xml_is(element, constants[i].name)) {
            *expression = flm_constant(graph, constants[i].value);
            return FLM_OK;
        }
    return unsupported(element);
}
