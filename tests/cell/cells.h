#ifndef FLM_TESTS_CELL_CELLS_H
#define FLM_TESTS_CELL_CELLS_H

#include "ode/cell/cells.h"
#include "ode/equations/model.h"
#include "tests/support/model.h"
#include "tests/support/support.h"

enum { TEST_MAX_CELLS = 1024, TEST_MAX_STATES = 64 };

/* On the tests' context. */
flm_cells *test_cells(const flm_model *model, flm_cells_options options);

double test_cell_value(const flm_cells *cells, int state, int cell);

/* Steps cells at every voltage at which a published model is written as 0 / 0, at the nearest other
 * numbers, and far outside the tables. Each state must move as it does 0.1 mV to either side. */
void test_singular_voltages(const flm_model *model, flm_precision precision, flm_tables tables);

#endif
