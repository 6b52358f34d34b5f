/* How the examples end: at the first failure, or on a number that is known. */
#ifndef FULMEN_EXAMPLES_CHECK_H
#define FULMEN_EXAMPLES_CHECK_H

#include <fulmen/base.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(flm_status status) {
    if (!status) return;
    fprintf(stderr, "error: %s\n", flm_last_error());
    exit(EXIT_FAILURE);
}

/* Prints a result, and returns the exit status. */
static inline int expect(const char *name, double value, double expected, double tolerance) {
    printf("%s = %.12g (expected %.12g +- %.2g)\n", name, value, expected, tolerance);
    return fabs(value - expected) <= tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
