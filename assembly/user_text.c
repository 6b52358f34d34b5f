#include "assembly/user_text.h"

#include "src/core/file.h"
#include "src/core/memory.h"
#include "src/device/token.h"

#include <string.h>

enum { MAX_TEXT_BYTES = 1 << 20, MAX_NAMES = 1024 };

/* What may stand where a declared name does. */
static const char *const keywords[] = {
    "struct",   "union",   "enum",   "real",           "double",        "float",
    "int",      "void",    "bool",   "char",           "unsigned",      "long",
    "short",    "signed",  "const",  "int32_t",        "uint32_t",      "int64_t",
    "uint64_t", "typedef", "static", "_Static_assert", "__attribute__", "_Alignas"};

/* A walk over the tokens that are not space. */
typedef struct {
    flm_token token;
    char before, two_before; /* the last characters of the tokens before it */
    int braces, brackets;    /* that are open; brackets are round or square */
    enum { CODE, MEMBERS, ENUMERATORS } next_body, body;
    int body_braces; /* how many were open outside `body` */
} walk;

static bool is_one_of(flm_token token, const char *characters) {
    return token.length == 1 && strchr(characters, *token.start);
}

static walk start_walk(const char *text) {
    const flm_token first = flm_token_at(text);
    return (walk){.token = first.kind == FLM_TOKEN_SPACE ? flm_token_after(first) : first};
}

static void step(walk *w) {
    const flm_token token = w->token;
    if (is_one_of(token, "{") && w->body == CODE) {
        w->body = w->next_body;
        w->body_braces = w->braces;
    }
    w->braces += is_one_of(token, "{") - is_one_of(token, "}");
    w->brackets += is_one_of(token, "([") - is_one_of(token, ")]");
    if (w->braces <= w->body_braces) w->body = CODE;
    if (flm_token_is(token, "struct") || flm_token_is(token, "union"))
        w->next_body = MEMBERS;
    else if (flm_token_is(token, "enum"))
        w->next_body = ENUMERATORS;
    else if (token.kind != FLM_TOKEN_NAME)
        w->next_body = CODE;
    w->two_before = w->before;
    w->before = token.start[token.length - 1];
    w->token = flm_token_after(token);
}

static bool names_member(const walk *w) {
    return w->before == '.' || (w->before == '>' && w->two_before == '-');
}

static bool declares_member(const walk *w) {
    return w->body == MEMBERS && !w->brackets && is_one_of(flm_token_after(w->token), ";,[:");
}

/* Moves on to the first token after a directive's lines. */
static void skip_directive(walk *w) {
    const char *end = strchrnul(w->token.start, '\n');
    while (*end && (end[-1] == '\\' || (end[-1] == '\r' && end[-2] == '\\')))
        end = strchrnul(end + 1, '\n');
    while (w->token.length && w->token.start < end) w->token = flm_token_after(w->token);
}

typedef struct {
    flm_token items[MAX_NAMES];
    int count;
} name_list;

static bool is_listed(const name_list *names, flm_token token) {
    for (int i = 0; i < names->count; i++)
        if (names->items[i].length == token.length &&
            !memcmp(names->items[i].start, token.start, token.length))
            return true;
    return false;
}

static bool declares_name(const walk *w, bool in_initialiser) {
    if (w->token.kind != FLM_TOKEN_NAME || w->brackets) return false;
    if (w->body == ENUMERATORS && w->braces == 1) return w->before == '{' || w->before == ',';
    return !w->braces && !in_initialiser && is_one_of(flm_token_after(w->token), "([=;,{") &&
           !flm_token_among(w->token, keywords, FLM_LENGTH(keywords));
}

static flm_status list_names(const char *text, name_list *names) {
    names->count = 0;
    bool in_initialiser = false;
    for (walk w = start_walk(text); w.token.length;) {
        if (is_one_of(w.token, "#")) {
            skip_directive(&w);
            continue;
        }
        if (declares_name(&w, in_initialiser) && !is_listed(names, w.token)) {
            if (names->count == MAX_NAMES)
                return flm_fail(FLM_ERROR_LIMIT,
                                "the text declares more than the limit of %d names", MAX_NAMES);
            names->items[names->count++] = w.token;
        }
        if (!w.braces && !w.brackets && is_one_of(w.token, "=,;"))
            in_initialiser = *w.token.start == '=';
        step(&w);
    }
    return FLM_OK;
}

flm_status flm_user_text_check(const char *text, const char *function) {
    if (strnlen(text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES)
        return flm_fail(FLM_ERROR_LIMIT, "the text is longer than the limit of 1 MiB");
    name_list names;
    text = flm_skip_byte_order_mark(text);
    FLM_TRY(list_names(text, &names));
    /* Where a stray bracket hides the definition, the compiler's message is the better one. */
    if (flm_user_text_mentions(text, function)) return FLM_OK;
    return flm_fail(FLM_ERROR_COMPILE, "the text does not define '%s'", function);
}

static bool find_word(const char *text, const char *name, bool as_member) {
    for (walk w = start_walk(text); w.token.length; step(&w))
        if (flm_token_is(w.token, name) && (!as_member || names_member(&w))) return true;
    return false;
}

bool flm_user_text_mentions(const char *text, const char *name) {
    return find_word(text, name, false);
}

bool flm_user_text_has_member(const char *text, const char *name) {
    return find_word(text, name, true);
}

void flm_user_text_add(flm_source *source, const char *label, const char *prefix,
                       const char *text) {
    name_list names;
    text = flm_skip_byte_order_mark(text);
    flm_text renamed = {.status = list_names(text, &names)};
    const char *copied = text;
    for (walk w = start_walk(text); w.token.length; step(&w)) {
        if (w.token.kind != FLM_TOKEN_NAME || names_member(&w) || declares_member(&w) ||
            w.before == '#' || !is_listed(&names, w.token))
            continue;
        flm_text_append(&renamed, copied, w.token.start - copied);
        flm_text_add(&renamed, prefix);
        copied = w.token.start;
    }
    flm_text_add(&renamed, copied);
    if (renamed.status)
        source->text.status = renamed.status;
    else
        flm_source_user(source, label, renamed.data);
    flm_text_free(&renamed);
}
