#include "src/device/cuda/library.h"

#include "src/core/text.h"

#include <dlfcn.h>
#include <string.h>

static void load(flm_library *library) {
    void *handle = NULL;
    for (const char *const *file = library->files; *file && !handle; file++)
        handle = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        flm_format(library->failure, sizeof library->failure, "cannot load %s", library->files[0]);
        return;
    }
    for (size_t i = 0; library->functions[i]; i++) {
        void *function = dlsym(handle, library->functions[i]);
        if (!function)
            flm_format(library->failure, sizeof library->failure, "%s is too old to have %s",
                       library->files[0], library->functions[i]);
        memcpy((char *)library->table + i * sizeof function, &function, sizeof function);
    }
}

flm_status flm_library_open(flm_library *library) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    if (!library->tried) load(library);
    library->tried = true;
    pthread_mutex_unlock(&mutex);
    return *library->failure ? flm_fail(FLM_ERROR_DEVICE, "%s", library->failure) : FLM_OK;
}
