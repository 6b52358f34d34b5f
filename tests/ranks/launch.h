/* Running `fulmen run` under mpiexec. */
#ifndef FLM_TESTS_RANKS_LAUNCH_H
#define FLM_TESTS_RANKS_LAUNCH_H

#include "tests/run/runs.h"

/* Into the test's folder `out`, with further words. One rank runs without mpiexec. */
#define test_launch(ranks, path, out, ...)                                                         \
    test_launch_words(ranks, path, out, (const char *const[]){__VA_ARGS__, NULL})
test_outcome test_launch_words(int ranks, const char *path, const char *out,
                               const char *const *words);

/* Compares every number of a file in two output folders. Returns how many there are. */
int test_compare_results(const char *a, const char *b, const char *name, double tolerance);

#endif
