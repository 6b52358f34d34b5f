/* What the libFuzzer programs share. */
#ifndef FLM_TESTS_FUZZ_H
#define FLM_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file into a folder of this process, or removes it if `data` is NULL. The path holds
 * until the next call. */
const char *fuzz_write(const char *name, const void *data, size_t size);

/* Reads the input as a mesh, and uses what comes of it. For a format of several files, lines of
 * "@@" split the input among `names`, which ends with NULL. */
int fuzz_mesh(const char *const *names, const uint8_t *data, size_t size);

#endif
