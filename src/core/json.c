#include "src/core/json.h"

#include "src/core/escape.h"

#include <inttypes.h>
#include <math.h>

static bool in_array(const flm_json *json) { return json->arrays >> json->depth & 1; }

/* The members of an object get a line each; the items of an array share one. */
static bool breaks_lines(const flm_json *json) {
    return json->depth && !json->one_line && !in_array(json);
}

static void start_value(flm_json *json, const char *key) {
    if (json->has_items) flm_text_add(&json->text, breaks_lines(json) ? "," : ", ");
    if (breaks_lines(json)) flm_text_printf(&json->text, "\n%*s", 2 * json->depth, "");
    if (key) {
        flm_escape_json(&json->text, key);
        flm_text_add(&json->text, ": ");
    }
    json->has_items = true;
}

static void open_value(flm_json *json, const char *key, bool array) {
    start_value(json, key);
    flm_text_add(&json->text, array ? "[" : "{");
    json->arrays |= (uint64_t)array << ++json->depth;
    json->has_items = false;
}

void flm_json_object(flm_json *json, const char *key) { open_value(json, key, false); }

void flm_json_array(flm_json *json, const char *key) { open_value(json, key, true); }

void flm_json_end(flm_json *json) {
    if (json->has_items && breaks_lines(json))
        flm_text_printf(&json->text, "\n%*s", 2 * (json->depth - 1), "");
    flm_text_add(&json->text, in_array(json) ? "]" : "}");
    json->arrays &= ~((uint64_t)1 << json->depth--);
    json->has_items = json->depth > 0;
    if (!json->depth) flm_text_add(&json->text, "\n");
}

void flm_json_string(flm_json *json, const char *key, const char *value) {
    start_value(json, key);
    if (value)
        flm_escape_json(&json->text, value);
    else
        flm_text_add(&json->text, "null");
}

void flm_json_number(flm_json *json, const char *key, double value) {
    start_value(json, key);
    if (isfinite(value))
        flm_text_number(&json->text, value);
    else
        flm_text_add(&json->text, "null");
}

void flm_json_integer(flm_json *json, const char *key, int64_t value) {
    start_value(json, key);
    flm_text_printf(&json->text, "%" PRId64, value);
}

void flm_json_bool(flm_json *json, const char *key, bool value) {
    start_value(json, key);
    flm_text_add(&json->text, value ? "true" : "false");
}
