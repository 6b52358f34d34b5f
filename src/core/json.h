/* Writing JSON. `key` is NULL for the outermost value and for the items of an array. */
#ifndef FLM_CORE_JSON_H
#define FLM_CORE_JSON_H

#include "src/core/text.h"

/* Start from {0}, or {.one_line = true}. Closing the outermost value ends the line. */
typedef struct {
    flm_text text;
    bool one_line;
    int depth;
    uint64_t arrays; /* bit d: the value that is open at depth d is an array */
    bool has_items;
} flm_json;

void flm_json_object(flm_json *json, const char *key);
void flm_json_array(flm_json *json, const char *key);
void flm_json_end(flm_json *json);

/* A NULL string, and a number that is not finite, are null. */
void flm_json_string(flm_json *json, const char *key, const char *value);
void flm_json_number(flm_json *json, const char *key, double value);
void flm_json_integer(flm_json *json, const char *key, int64_t value);
void flm_json_bool(flm_json *json, const char *key, bool value);

#endif
