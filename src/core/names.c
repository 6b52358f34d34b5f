#include "src/core/names.h"

#include "src/core/memory.h"
#include "src/core/text.h"

#include <ctype.h>
#include <string.h>

enum { COMPARED_BYTES = 64, LISTED_NAMES = 40 };

/* Levenshtein's distance, without regard to case. */
static int edit_distance(const char *a, const char *b) {
    const int a_length = (int)strnlen(a, COMPARED_BYTES),
              b_length = (int)strnlen(b, COMPARED_BYTES);
    int row[COMPARED_BYTES + 1];
    for (int j = 0; j <= b_length; j++) row[j] = j;
    for (int i = 0; i < a_length; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < b_length; j++) {
            const bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            const int replaced = diagonal + differ, inserted = FLM_MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = FLM_MIN(replaced, inserted);
        }
    }
    return row[b_length];
}

flm_status flm_name_find(const char *kind, const char *name, const char *const *known, int count,
                         int *index) {
    for (*index = 0; *index < count; ++*index)
        if (!strcmp(name, known[*index])) return FLM_OK;
    if (!count)
        return flm_fail(FLM_ERROR_ARGUMENT, "unknown %s '%.200s'; there are none", kind, name);

    int nearest = 0;
    flm_text list = {0};
    for (int i = 0; i < count; i++) {
        if (edit_distance(name, known[i]) < edit_distance(name, known[nearest])) nearest = i;
        if (i < LISTED_NAMES) flm_text_printf(&list, "%s%.80s", i ? ", " : "", known[i]);
    }
    flm_error_set("unknown %s '%.200s'; the nearest is '%.200s' (known: %s%s)", kind, name,
                  known[nearest], flm_text_string(&list), count > LISTED_NAMES ? ", ..." : "");
    flm_text_free(&list);
    return FLM_ERROR_ARGUMENT;
}
