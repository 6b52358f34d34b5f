/* The CellML reader. Up to its first form feed an input is the model, and the rest is
 * channel.cellml, which it may import. The files in tests/cellml/samples are seeds. */
#include "src/core/text.h"
#include "tests/fuzz/fuzz.h"

#include <fulmen/model.h>

#include <stdlib.h>
#include <string.h>

/* Keeps the reader within the folder. A zero byte could spell an import in UTF-16. */
static bool stays_in_folder(const flm_text *text) {
    static const char allowed[] = "href=\"channel.cellml\"";
    const char *string = flm_text_string(text);
    if ((int64_t)strlen(string) != text->length || strstr(string, "&#")) return false;
    for (const char *href = string; (href = strstr(href, "href")); href++)
        if (strncmp(href, allowed, strlen(allowed)) != 0) return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    flm_text text = {0};
    flm_text_append(&text, data, size);
    if (stays_in_folder(&text)) {
        const size_t end = strcspn(flm_text_string(&text), "\f"), rest = end + (end < size);
        fuzz_write("channel.cellml", data + rest, size - rest);
        flm_model *model;
        const flm_status status =
            flm_model_load(fuzz_write("cell.cellml", data, end), NULL, &model);
        if (status && !strstr(flm_last_error(), ".cellml:")) abort();
        flm_model_destroy(model);
    }
    flm_text_free(&text);
    return 0;
}
