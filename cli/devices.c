#include "cli/commands.h"

#include <fulmen/context.h>

static flm_status describe(const char *device, flm_text *lines) {
    flm_context *context;
    FLM_TRY(flm_context_create(&(flm_context_options){.device = device}, &context));
    flm_context_info info;
    flm_context_describe(context, &info);
    flm_text_printf(lines, "%-8s%s", info.device, info.description);
    if (!info.gpu)
        flm_text_printf(lines, ", %d thread%s", info.threads, info.threads > 1 ? "s" : "");
    flm_text_add(lines, "\n");
    flm_context_destroy(context);
    return FLM_OK;
}

static flm_status list_devices(int count, char **words) {
    cli_words operands = {0};
    FLM_TRY(cli_parse(count, words, (cli_option[]){{0}}, &operands, NULL));
    if (operands.count) return flm_fail(FLM_ERROR_ARGUMENT, "fulmen devices takes no arguments");
    flm_text lines = {0};
    FLM_TRY(describe("cpu", &lines));
    /* Trying the first GPU even if there is none gives the reason. */
    for (int i = 0; i == 0 || i < flm_gpu_count(); i++) {
        char device[32];
        flm_format(device, sizeof device, "cuda:%d", i);
        if (describe(device, &lines)) cli_notice(flm_last_error(), NULL);
    }
    return cli_print(&lines);
}

static int run(int count, char **words) { return cli_exit_status(list_devices(count, words)); }

const cli_command cli_devices_command = {
    .name = "devices",
    .summary = "list the devices that can run kernels",
    .usage =
        "usage: fulmen devices\n\nLists the devices that --device and FULMEN_DEVICE can name.\n",
    .run = run};
