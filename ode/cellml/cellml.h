/* The reader of CellML 1.0, 1.1 and 2.0. */
#ifndef FLM_ODE_CELLML_CELLML_H
#define FLM_ODE_CELLML_CELLML_H

#include "ode/equations/builder.h"

/* Fills a fresh builder from the file and from the local files that it imports. Each set of
 * connected variables becomes one variable, with the name and the unit of the member that has the
 * equation or the initial value. */
flm_status flm_cellml_read(const char *path, flm_builder *builder);

#endif
