/* The rate at which an element approaches a known solution of Poisson's equation. */
#ifndef FLM_TESTS_REFERENCE_CONVERGENCE_H
#define FLM_TESTS_REFERENCE_CONVERGENCE_H

#include "tests/support/sample_grid.h"

#include <fulmen/dofs.h>

typedef struct {
    int type; /* this and the next two are as in test_sample */
    bool mixed;
    int boxes;
    flm_element element; /* constants are projected onto instead */
    bool robin;          /* on the boundary, instead of prescribed values */
    bool on_sphere;      /* a line or a surface is bent onto the unit sphere */
} test_convergence;

/* Halving a distorted, shuffled grid must give a rate of order + 1 in L2 and of the order in H1. */
void test_check_convergence(test_convergence study);

#endif
