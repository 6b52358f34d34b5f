/* The data arrays of VTK's XML formats: as text, in base64 or raw, and with or without zlib. */
#ifndef FLM_MESH_FORMATS_VTU_ARRAYS_H
#define FLM_MESH_FORMATS_VTU_ARRAYS_H

#include "mesh/formats/draft.h"
#include "src/core/file.h"

/* What holds for all arrays of a file. */
typedef struct {
    flm_scanner scanner;
    flm_draft *draft;
    flm_number_type header_type;
    bool compressed;
    const char *appended; /* the byte after the underscore, or NULL */
    bool appended_raw;
} flm_vtu_file;

typedef enum { FLM_VTU_ASCII, FLM_VTU_BINARY, FLM_VTU_APPENDED } flm_vtu_format;

typedef struct {
    char *name;
    flm_number_type type;
    int components;
    flm_vtu_format format;
    const char *tag;         /* where it is declared */
    const char *start, *end; /* of the text inside it */
    int64_t offset;          /* into the appended data */
} flm_vtu_array;

/* The values of an array that must have `rows` rows, for free(). NULL on failure. */
double *flm_vtu_array_read(flm_vtu_file *file, const flm_vtu_array *array, int64_t rows);

/* Writes the content of an array: compressed, in base64, after a header of UInt64. */
flm_status flm_vtu_array_write(flm_output *output, const void *bytes, int64_t count);

#endif
