/* What a run tells its user: printed at once, and kept for the report and the summary. */
#ifndef FLM_CLI_RUN_NOTES_H
#define FLM_CLI_RUN_NOTES_H

#include "src/core/error.h"

typedef enum { CLI_FACT, CLI_NOTICE, CLI_WARNING } cli_note_kind;

typedef struct {
    cli_note_kind kind;
    char *text;
} cli_note;

/* Start from {0}. */
typedef struct {
    bool silent;
    cli_note *items;
    int64_t count, capacity;
} cli_notes;

void cli_notes_add(cli_notes *notes, cli_note_kind kind, const char *format, ...) FLM_PRINTF(3);

/* Each is a flm_notice_function whose data is a cli_notes. */
void cli_notes_notice(const char *message, void *notes);
void cli_notes_warning(const char *message, void *notes);

void cli_notes_free(cli_notes *notes);

#endif
