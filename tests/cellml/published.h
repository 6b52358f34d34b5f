/* The published CellML files of the test data, and their reference results. */
#ifndef FLM_TESTS_CELLML_PUBLISHED_H
#define FLM_TESTS_CELLML_PUBLISHED_H

#include <stdbool.h>

typedef struct {
    const char *name;
    bool tissue;         /* cardiac, and at rest until it is stimulated */
    const char *builtin; /* the built-in model of the same equations, or NULL */
} test_published_model;

/* Ends with a NULL name. */
extern const test_published_model test_published[];

/* Each skips the test if there is no test data. The second gives the model's entry, as JSON. */
const char *test_published_path(const char *name);
const char *test_published_results(const char *name);

#endif
