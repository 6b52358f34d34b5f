#include "tests/fuzz/fuzz.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char folder[] = P_tmpdir "/fulmen-fuzz-XXXXXX";

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

const char *fuzz_write(const char *name, const void *data, size_t size) {
    static char path[PATH_MAX];
    if (!*path && (!mkdtemp(folder) || atexit(remove_folder))) abort();
    snprintf(path, sizeof path, "%s/%s", folder, name);
    remove(path);
    if (!data) return path;
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file)) abort();
    return path;
}
