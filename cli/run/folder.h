/* The output folder. A run writes into `unfinished` inside it, and only a complete run replaces the
 * earlier results, all of them. */
#ifndef FLM_CLI_RUN_FOLDER_H
#define FLM_CLI_RUN_FOLDER_H

#include "cli/run/notes.h"

#include <limits.h>

#define CLI_CHECKPOINT_FILE "checkpoint.flm"
#define CLI_FRAMES_FOLDER "voltage-frames"

typedef struct {
    char text[PATH_MAX];
} cli_path;

/* A path that is too long comes out empty, and so fails where it is used. */
cli_path cli_path_join(const char *folder, const char *name);

/* Start from {0}. */
typedef struct {
    cli_path results, work;
    cli_path checkpoint; /* that the run goes on from, or "" */
    int lock;            /* a descriptor, plus 1 */
} cli_folder;

/* `out` may be NULL for the default, and `restart` for none. `restart` is a checkpoint, or the
 * output folder of an earlier run. Touches nothing. */
flm_status cli_folder_choose(cli_folder *folder, const char *case_path, const char *out,
                             const char *restart);

/* Makes the folders, keeps other runs out, and clears the work folder, but for a checkpoint that
 * the run goes on from and, if it has frames, those beside it. */
flm_status cli_folder_open(cli_folder *folder, bool has_frames, cli_notes *notes);

/* Removes the files of a folder whose names `matches` accepts. */
flm_status cli_folder_remove(const char *path, bool (*matches)(const char *name, void *data),
                             void *data);

/* Moves the work folder's files into the place of the earlier results. */
flm_status cli_folder_publish(cli_folder *folder, bool with_checkpoint);

void cli_folder_close(cli_folder *folder);

#endif
