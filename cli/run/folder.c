#include "cli/run/folder.h"

#include "src/core/file.h"
#include "src/core/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORK_FOLDER "unfinished"
#define SUMMARY_FILE "summary.json"

cli_path cli_path_join(const char *folder, const char *name) {
    cli_path path;
    if (flm_format(path.text, sizeof path.text, "%s%s%s", folder, *folder && *name ? "/" : "",
                   name) >= (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

static flm_status cannot(const char *verb, const char *path) {
    return flm_fail(FLM_ERROR_OUTPUT, "%s: cannot %s it: %s", path, verb, strerror(errno));
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

flm_status cli_folder_choose(cli_folder *folder, const char *case_path, const char *out,
                             const char *restart) {
    if ((out && !*out) || (restart && !*restart))
        return flm_fail(FLM_ERROR_ARGUMENT, "the path after --out or --restart is empty");
    const char *name = basename(case_path);
    const int length = (int)(flm_path_extension(name) - name);
    if (out)
        folder->results = cli_path_join(out, "");
    else
        flm_format(folder->results.text, PATH_MAX, "results/%.*s", length ? length : PATH_MAX,
                   name);
    if (!*folder->results.text || strlen(folder->results.text) > PATH_MAX - 512)
        return flm_fail(FLM_ERROR_LIMIT, "the path of the output folder is too long");
    folder->work = cli_path_join(folder->results.text, WORK_FOLDER);
    if (!restart) return FLM_OK;
    const char *const places[] = {WORK_FOLDER "/" CLI_CHECKPOINT_FILE, CLI_CHECKPOINT_FILE, ""};
    for (int i = 0; i < FLM_LENGTH(places); i++) {
        folder->checkpoint = cli_path_join(restart, places[i]);
        struct stat about;
        if (!stat(folder->checkpoint.text, &about) && S_ISREG(about.st_mode)) return FLM_OK;
    }
    return flm_fail(FLM_ERROR_INPUT, "%s: there is no checkpoint to restart from", restart);
}

/* Moves the entries that `matches` accepts to `destination`, or with NULL removes them. */
static flm_status visit(const char *path, bool (*matches)(const char *name, void *data), void *data,
                        const char *destination) {
    DIR *folder = opendir(path);
    if (!folder) return errno == ENOENT ? FLM_OK : cannot("list", path);
    flm_status status = FLM_OK;
    for (const struct dirent *entry; !status && (entry = readdir(folder));) {
        if (!matches(entry->d_name, data)) continue;
        const cli_path file = cli_path_join(path, entry->d_name);
        if (destination ? rename(file.text, cli_path_join(destination, entry->d_name).text)
                        : unlink(file.text))
            status = cannot(destination ? "move" : "remove", file.text);
    }
    closedir(folder);
    return status;
}

flm_status cli_folder_remove(const char *path, bool (*matches)(const char *name, void *data),
                             void *data) {
    return visit(path, matches, data, NULL);
}

static bool matches_any(const char *name, void *patterns) {
    for (const char *const *pattern = patterns; *pattern; pattern++)
        if (!fnmatch(*pattern, name, 0)) return true;
    return false;
}

/* Nothing is ever removed but what a run writes, as the folder may also hold the user's files. */
static const char *summary[] = {SUMMARY_FILE, NULL};
static const char *checkpoint[] = {CLI_CHECKPOINT_FILE, NULL};
static const char *results[] = {"activation.dat", "maps.vtu",     "probes.csv",
                                "ecg.csv",        "voltage.xdmf", "voltage.igb",
                                "state-*.igb",    "report.html",  NULL};
static const char *frames[] = {"*.bin", "*.partial", NULL};
static const char *frames_folder[] = {CLI_FRAMES_FOLDER, NULL};
static const char *partial[] = {"*.partial", NULL};

/* The summary goes first and comes last, so a folder that has one is whole. */
static flm_status remove_results(const char *path) {
    FLM_TRY(cli_folder_remove(path, matches_any, summary));
    return cli_folder_remove(path, matches_any, results);
}

static flm_status remove_frames(const char *path) {
    const cli_path inner = cli_path_join(path, CLI_FRAMES_FOLDER);
    FLM_TRY(cli_folder_remove(inner.text, matches_any, frames));
    rmdir(inner.text); /* stays if the user keeps something there */
    return FLM_OK;
}

static flm_status clear_work(const char *path, bool resumed) {
    FLM_TRY(remove_results(path));
    FLM_TRY(cli_folder_remove(path, matches_any, partial));
    if (resumed) return FLM_OK;
    FLM_TRY(cli_folder_remove(path, matches_any, checkpoint));
    return remove_frames(path);
}

/* Forgetting --restart must not cost the hours that the checkpoint took. */
static flm_status set_aside(const cli_folder *folder, cli_notes *notes) {
    const cli_path aside = cli_path_join(folder->results.text, WORK_FOLDER "-earlier");
    if (is_same_file(folder->checkpoint.text, cli_path_join(aside.text, CLI_CHECKPOINT_FILE).text))
        return FLM_OK;
    FLM_TRY(clear_work(aside.text, false));
    if (rename(folder->work.text, aside.text)) return cannot("move", folder->work.text);
    cli_notes_add(notes, CLI_NOTICE, "an unfinished run with its checkpoint was moved to %s",
                  aside.text);
    return FLM_OK;
}

flm_status cli_folder_open(cli_folder *folder, bool has_frames, cli_notes *notes) {
    FLM_TRY(flm_folder_create(folder->results.text, 0777));
    folder->lock = open(folder->results.text, O_RDONLY | O_CLOEXEC) + 1;
    if (flock(folder->lock - 1, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return flm_fail(FLM_ERROR_OUTPUT, "%s: another run is writing there; choose another --out",
                        folder->results.text);
    const cli_path left = cli_path_join(folder->work.text, CLI_CHECKPOINT_FILE);
    cli_path source = folder->checkpoint;
    *(char *)basename(source.text) = '\0';
    const bool resumed = *folder->checkpoint.text &&
                         is_same_file(*source.text ? source.text : ".", folder->work.text);
    if (!resumed && flm_file_exists(left.text)) FLM_TRY(set_aside(folder, notes));
    FLM_TRY(flm_folder_create(folder->work.text, 0777));
    if (!has_frames) FLM_TRY(remove_frames(folder->work.text));
    return clear_work(folder->work.text, resumed);
}

flm_status cli_folder_publish(cli_folder *folder, bool with_checkpoint) {
    const char *from = folder->work.text, *to = folder->results.text;
    FLM_TRY(remove_results(to));
    FLM_TRY(remove_frames(to));
    /* The checkpoint that this run started from may be the start of others too. */
    if (!is_same_file(folder->checkpoint.text, cli_path_join(to, CLI_CHECKPOINT_FILE).text))
        FLM_TRY(cli_folder_remove(to, matches_any, checkpoint));
    FLM_TRY(visit(from, matches_any, frames_folder, to));
    FLM_TRY(visit(from, matches_any, results, to));
    FLM_TRY(visit(from, matches_any, summary, to));
    FLM_TRY(visit(from, matches_any, checkpoint, with_checkpoint ? to : NULL));
    rmdir(from);
    return FLM_OK;
}

void cli_folder_close(cli_folder *folder) {
    if (folder->lock) close(folder->lock - 1);
    folder->lock = 0;
}
