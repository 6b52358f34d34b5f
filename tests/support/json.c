/* Looking values up in well-formed JSON. */
#include "src/core/number.h"
#include "tests/support/support.h"

static const char *next_value(const char *c) { return c + strspn(c, " \t\r\n,:"); }

static const char *end_of_value(const char *c) {
    if (*c == '"') {
        for (c++; *c && *c != '"'; c++) c += *c == '\\';
        return c + (*c != '\0');
    }
    if (*c != '{' && *c != '[') return c + strcspn(c, " \t\r\n,]}");
    for (c = next_value(c + 1); !strchr("]}", *c);) c = next_value(end_of_value(c));
    return c + (*c != '\0');
}

static const char *find_member(const char *parent, const char *key, size_t length) {
    if (*parent != '{' && *parent != '[') return NULL;
    long skipped = 0;
    for (const char *c = next_value(parent + 1); !strchr("]}", *c);
         c = next_value(end_of_value(c))) {
        const bool found = *parent == '[' ? skipped++ == strtol(key, NULL, 10)
                                          : !strncmp(c + 1, key, length) && c[length + 1] == '"';
        if (*parent == '{') c = next_value(end_of_value(c));
        if (found) return c;
    }
    return NULL;
}

const char *test_json(const char *json, const char *path) {
    const char *value = next_value(json);
    while (value && *path) {
        const size_t length = strcspn(path, "|");
        value = find_member(value, path, length);
        path += length + (path[length] != '\0');
    }
    if (!value) return NULL;
    const int quoted = *value == '"';
    return test_format("%.*s", (int)(end_of_value(value) - value) - 2 * quoted, value + quoted);
}

double test_json_number(const char *json, const char *path) {
    const char *value = test_json(json, path);
    double number = NAN;
    if (!value || (strcmp(value, "null") != 0 && !flm_parse_real(value, &number)))
        fail_msg("there is no number at %s in:\n%.2000s", path, json);
    return number;
}
