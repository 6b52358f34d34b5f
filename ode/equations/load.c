/* Finding a model by its name or path, and the reader for it. */
#include "ode/cellml/cellml.h"
#include "ode/equations/mmt/mmt.h"
#include "ode/models/builtin.h"
#include "src/core/file.h"

#include <string.h>
#include <strings.h>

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
    if (!strpbrk(name, "./")) {
        int index;
        const flm_status status = flm_builtin_find(name, &index);
        if (!status) return flm_builtin_read(index, builder);
        if (!flm_file_exists(name)) return status;
    }
    /* CellML is also published as .xml, .cellml.xml and .cml. */
    return strcasecmp(flm_path_extension(name), ".mmt") ? flm_cellml_read(name, builder)
                                                        : read_mmt_file(name, builder);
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
