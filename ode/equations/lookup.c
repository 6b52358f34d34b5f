#include "ode/equations/lookup.h"

#include "src/core/memory.h"
#include "src/core/names.h"

#include <string.h>

const char *flm_short_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static flm_status find_among(const char *kind, const char *name, const char **known, int count,
                             int *index) {
    const bool whole = strchr(name, '.');
    int found = -1;
    for (int i = 0; i < count && !whole; i++) {
        if (strcmp(name, flm_short_name(known[i])) != 0) continue;
        if (found >= 0)
            return flm_fail(FLM_ERROR_ARGUMENT, "the %s '%s' may be %s or %s; give the whole name",
                            kind, name, known[found], known[i]);
        found = i;
    }
    for (int i = 0; i < count && !whole; i++) known[i] = flm_short_name(known[i]);
    return flm_name_find(kind, name, known, count, index);
}

flm_status flm_variable_find(const char *kind, const char *name, const char *const *names,
                             size_t stride, int count, int *index) {
    const char **known;
    FLM_TRY(FLM_NEW(known, count));
    for (int i = 0; i < count; i++)
        known[i] = *(const char *const *)((const char *)names + i * stride);
    const flm_status status = find_among(kind, name, known, count, index);
    free(known);
    return status;
}
