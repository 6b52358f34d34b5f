/* One time step of a cell, as expressions. */
#ifndef FLM_ODE_CELL_SCHEME_H
#define FLM_ODE_CELL_SCHEME_H

#include "ode/equations/system.h"

/* Fills `changes` with what a step of FLM_INPUT_STEP adds to each state. FLM_INPUT_STIMULUS is
 * added to the voltage's rate. `implicit` marks states, neither gates nor the voltage. A failure
 * sticks to the system's graph.
 *
 * Gates follow their exact solution with the other states frozen. The rest solve
 * (I - dt J) change = dt rate, where J has the Jacobian's columns of the implicit states and is
 * zero elsewhere. Whichever columns those are, a total that the rates conserve, such as the
 * probability in a Markov chain, is conserved by the step. */
void flm_scheme_changes(flm_system *system, const bool *implicit, flm_expression *changes);

#endif
