/* Finding a model by its name or path, and the reader for it. */
#include "ode/equations/mmt/mmt.h"
#include "src/core/embedded.h"
#include "src/core/file.h"
#include "src/core/memory.h"
#include "src/core/names.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>

enum { MAX_BUILTINS = 64 };

static struct {
    char storage[MAX_BUILTINS][64];
    const char *names[MAX_BUILTINS], *texts[MAX_BUILTINS];
    int count;
} builtins;

static void list_builtins(void) {
    static const char folder[] = "ode/models/";
    for (const flm_embedded_file *file = flm_embedded_files; file->path; file++) {
        if (strncmp(file->path, folder, strlen(folder)) != 0 || builtins.count == MAX_BUILTINS)
            continue;
        const char *name = file->path + strlen(folder);
        const int i = builtins.count++;
        flm_format(builtins.storage[i], sizeof *builtins.storage, "%.*s",
                   (int)(flm_path_extension(name) - name), name);
        builtins.names[i] = builtins.storage[i];
        builtins.texts[i] = file->text;
    }
}

const char *flm_model_builtin(int index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_builtins);
    return index >= 0 && index < builtins.count ? builtins.names[index] : NULL;
}

static flm_status read_mmt_file(const char *path, flm_builder *builder) {
    flm_text content = {0};
    flm_status status = flm_file_read(path, FLM_MAX_MODEL_BYTES, &content);
    if (!status && (int64_t)strlen(flm_text_string(&content)) != content.length)
        status = flm_fail(FLM_ERROR_INPUT,
                          "%s: the file has zero bytes in it; save it as UTF-8 text", path);
    if (!status) status = flm_mmt_read(flm_text_string(&content), builder);
    flm_text_free(&content);
    return status;
}

static flm_status read_any(const char *name, flm_builder *builder) {
    for (int i = 0; flm_model_builtin(i); i++)
        if (!strcmp(name, builtins.names[i])) return flm_mmt_read(builtins.texts[i], builder);
    int index;
    if (!strpbrk(name, "./") && !flm_file_exists(name))
        return flm_name_find("cell model", name, builtins.names, builtins.count, &index);
    return read_mmt_file(name, builder);
}

flm_status flm_model_load_sized(const char *name, const flm_model_options *given, size_t size,
                                flm_model **model) {
    FLM_REQUIRE(model);
    *model = NULL;
    FLM_REQUIRE(name);
    flm_model_options options;
    FLM_TRY(flm_options_read(&options, sizeof options, given, size));
    flm_builder builder;
    flm_status status =
        flm_builder_init(&builder, name, (flm_listener){options.notice, options.notice_data});
    if (!status) status = read_any(name, &builder);
    if (!status) status = flm_builder_finish(&builder, &options, model);
    flm_builder_free(&builder);
    return status;
}
