#include "src/device/source.h"

#include "src/core/embedded.h"
#include "src/core/file.h"
#include "src/core/memory.h"
#include "src/device/token.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_USER_TEXT_BYTES = 1 << 20 };

/* The prelude stands in for these. */
static const char *const known_headers[] = {"math",   "tgmath", "stdint", "stdbool",
                                            "stddef", "stdlib", "float"};

/* Names that are free in C and taken in CUDA's C++. */
static const char *const taken_names[] = {
    "and",     "catch",     "class",    "concept", "delete",    "explicit", "export",   "friend",
    "mutable", "namespace", "new",      "not",     "operator",  "or",       "private",  "protected",
    "public",  "requires",  "template", "this",    "throw",     "try",      "typename", "using",
    "virtual", "xor",       "min",      "max",     "norm",      "gamma",    "j0",       "j1",
    "jn",      "y0",        "y1",       "yn",      "threadIdx", "blockIdx", "blockDim", "gridDim"};

/* Both would keep a precision of their own. */
static const char *const real_types[] = {"double", "float"};

static const struct {
    const char *c, *kernel;
} limits[] = {{"DBL_EPSILON", "FLM_EPSILON"}, {"FLT_EPSILON", "FLM_EPSILON"},
              {"DBL_MIN", "FLM_REAL_MIN"},    {"FLT_MIN", "FLM_REAL_MIN"},
              {"DBL_MAX", "FLM_REAL_MAX"},    {"FLT_MAX", "FLM_REAL_MAX"},
              {"HUGE_VAL", "INFINITY"}};

/* Lines of generated code are numbered as in the dump. */
static void end_file(flm_source *source) { flm_text_add(&source->text, "\n" FLM_LINE_RESET "\n"); }

void flm_source_include(flm_source *source, const char *path) {
    const char *text = flm_embedded_text(path);
    if (!text) {
        source->text.status = flm_fail(FLM_ERROR_COMPILE, "%s is not in the library", path);
        return;
    }
    flm_text_printf(&source->text, "#line 1 \"%s\"\n", path);
    while (*text) {
        const size_t length = strcspn(text, "\n");
        if (strncmp(text, "#include \"", 10) != 0) flm_text_append(&source->text, text, length);
        flm_text_add(&source->text, "\n");
        text += length + (text[length] != '\0');
    }
    end_file(source);
}

void flm_source_define(flm_source *source, const char *name, int64_t value) {
    flm_text_printf(&source->text, "#define %s %" PRId64 "\n", name, value);
}

void flm_source_real(flm_source *source, double value) {
    flm_text *text = &source->text;
    const double size = source->precision == FLM_SINGLE ? (float)fabs(value) : fabs(value);
    if (signbit(value)) flm_text_add(text, "(-");
    if (isfinite(size)) {
        const int64_t start = text->length;
        flm_text_number(text, size == 0 ? 0 : fabs(value));
        if (!text->status && !strpbrk(text->data + start, ".e")) flm_text_add(text, ".0");
    } else {
        flm_text_add(text, isnan(size) ? "NAN" : "INFINITY");
    }
    if (signbit(value)) flm_text_add(text, ")");
}

void flm_source_table(flm_source *source, const char *name, const double *values, int64_t count) {
    flm_text_printf(&source->text, "static const real %s[%" PRId64 "] = {", name,
                    FLM_MAX(count, 1));
    for (int64_t i = 0; i < count; i++) {
        flm_text_add(&source->text, i % 4 ? " " : "\n    ");
        flm_source_real(source, values[i]);
        flm_text_add(&source->text, ",");
    }
    flm_text_add(&source->text, count ? "};\n" : "0};\n");
}

static void add_user_token(flm_text *text, flm_token token) {
    for (int i = 0; i < FLM_LENGTH(limits); i++)
        if (flm_token_is(token, limits[i].c)) token = flm_token_at(limits[i].kernel);
    if (flm_token_among(token, real_types, FLM_LENGTH(real_types))) token = flm_token_at("real");
    flm_text_append(text, token.start, token.length);
    if (flm_token_among(token, taken_names, FLM_LENGTH(taken_names))) flm_text_add(text, "_");
}

static int line_of(const char *text, flm_token token) {
    int line = 1;
    for (; text < token.start; text++) line += *text == '\n';
    return line;
}

static bool is_known_include(flm_token include) {
    const flm_token bracket = flm_token_after(include), name = flm_token_after(bracket);
    return flm_token_is(bracket, "<") && !strncmp(name.start + name.length, ".h>", 3) &&
           flm_token_among(name, known_headers, FLM_LENGTH(known_headers));
}

static flm_status add_user_text(flm_text *out, const char *label, const char *text) {
    flm_text undefine = {0};
    flm_status status = FLM_OK;
    for (flm_token token = flm_token_at(text); token.length && !status;) {
        const flm_token directive = flm_token_is(token, "#") ? flm_token_after(token) : token;
        const bool is_directive = directive.start != token.start;
        if (is_directive && flm_token_is(directive, "include")) {
            if (is_known_include(directive))
                token = flm_token_at(strchr(directive.start, '>') + 1);
            else
                status = flm_fail(FLM_ERROR_COMPILE,
                                  "%s:%d: kernel text cannot include this file; it has <math.h>, "
                                  "<float.h>, <stdint.h> and <stdbool.h>",
                                  label, line_of(text, token));
            continue;
        }
        if (is_directive && flm_token_is(directive, "define")) {
            flm_text_add(&undefine, "\n#undef ");
            add_user_token(&undefine, flm_token_after(directive));
        }
        add_user_token(out, token);
        token = flm_token_at(token.start + token.length);
    }
    flm_text_printf(out, "\n%s", flm_text_string(&undefine));
    if (!status) status = undefine.status;
    flm_text_free(&undefine);
    return status;
}

void flm_source_user(flm_source *source, const char *label, const char *text) {
    flm_text_printf(&source->text, "#line 1 \"%s\"\n", label);
    const flm_status status =
        strnlen(text, MAX_USER_TEXT_BYTES + 1) > MAX_USER_TEXT_BYTES
            ? flm_fail(FLM_ERROR_LIMIT, "%s: the text is longer than the limit of 1 MiB", label)
            : add_user_text(&source->text, label, flm_skip_byte_order_mark(text));
    if (status) source->text.status = status;
    end_file(source);
}
