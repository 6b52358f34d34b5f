/* The files that the build puts into the library: every kernels/ folder, and the cell models. */
#ifndef FLM_CORE_EMBEDDED_H
#define FLM_CORE_EMBEDDED_H

typedef struct {
    const char *path; /* from the root of the source tree */
    const char *text;
} flm_embedded_file;

/* Sorted by path, and ended by a NULL one. */
extern const flm_embedded_file flm_embedded_files[];

/* NULL if there is no such file. */
const char *flm_embedded_text(const char *path);

#endif
