/* A libFuzzer target for the CellML reader. Start it from the files in tests/cellml/samples.
 *
 * Up to its first form feed an input is the model, and the rest is channel.cellml, to import. */
#include "src/core/file.h"

#include <fulmen/model.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/fulmen-fuzz-XXXXXX";
static char input[64], imported[64];

static void remove_folder(void) {
    unlink(input);
    unlink(imported);
    rmdir(folder);
}

static void write_file(const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, count, file) != count || fclose(file)) abort();
}

/* Keeps the reader within the folder. A zero byte could spell an import in UTF-16. */
static bool stays_in_folder(const flm_text *text) {
    static const char allowed[] = "href=\"channel.cellml\"";
    const char *string = flm_text_string(text);
    if ((int64_t)strlen(string) != text->length || strstr(string, "&#")) return false;
    for (const char *href = string; (href = strstr(href, "href")); href++)
        if (strncmp(href, allowed, strlen(allowed)) != 0) return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*input) {
        if (!mkdtemp(folder) || atexit(remove_folder)) abort();
        flm_format(input, sizeof input, "%s/input.cellml", folder);
        flm_format(imported, sizeof imported, "%s/channel.cellml", folder);
    }
    flm_text text = {0};
    flm_text_append(&text, data, size);
    if (stays_in_folder(&text)) {
        const int64_t first = (int64_t)strcspn(flm_text_string(&text), "\f");
        const int64_t second = first + (first < text.length);
        write_file(input, data, first);
        write_file(imported, data + second, text.length - second);
        flm_model *model;
        if (flm_model_load(input, NULL, &model) && !strstr(flm_last_error(), folder)) abort();
        flm_model_destroy(model);
    }
    flm_text_free(&text);
    return 0;
}
