#include "cli/run/case/case.h"

#include "src/core/file.h"
#include "src/core/memory.h"

static void complete(cli_case *setup) {
    static const char *voltage[] = {"V"};
    cli_output *output = &setup->output;
    if (!output->states.count) output->states = (cli_texts){voltage, 1};
    if (!output->sample_every) /* finer samples would hold an adaptive step down */
        output->sample_every = FLM_MAX(0.1, FLM_MAX(setup->time.step, setup->time.max_step));
}

flm_status cli_case_parse(const char *path, const char *text, size_t length,
                          const cli_words *assignments, cli_case *setup) {
    *setup = (cli_case){0};
    cli_document *document = &setup->document;
    FLM_TRY(cli_document_parse(document, path, text, length));
    if (document->root->kind != CLI_YAML_MAPPING)
        return cli_yaml_fail(document->root,
                             "this is no case file, which has keys such as 'mesh:' and 'tissue:'");
    static const char *const variables[] = {"parameters", "scale", "initial", NULL};
    for (int i = 0; assignments && i < assignments->count; i++)
        FLM_TRY(cli_document_set(document, assignments->items[i], variables));

    /* First, as a later version's keys would otherwise be reported as unknown. */
    const cli_yaml *version = cli_yaml_get(document->root, "version");
    if (version && version->text && strtod(version->text, NULL) > 1)
        return cli_yaml_locate(
            flm_fail(FLM_ERROR_UNSUPPORTED,
                     "Fulmen %s reads version 1; this case needs a later release", flm_version()),
            version);
    FLM_TRY(cli_schema_read(document, &cli_case_schema, setup));
    complete(setup);
    return FLM_OK;
}

flm_status cli_case_read(const char *path, const cli_words *assignments, cli_case *setup) {
    *setup = (cli_case){0};
    flm_text text;
    FLM_TRY(flm_file_read(path, CLI_YAML_MAX_BYTES, &text));
    const flm_status status = cli_case_parse(path, text.data, text.length, assignments, setup);
    flm_text_free(&text);
    return status;
}

void cli_case_free(cli_case *setup) { cli_document_free(&setup->document); }
