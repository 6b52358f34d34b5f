#include "src/core/embedded.h"

#include <string.h>

const char *flm_embedded_text(const char *path) {
    const flm_embedded_file *file = flm_embedded_files;
    while (file->path && strcmp(file->path, path) != 0) file++;
    return file->text;
}
