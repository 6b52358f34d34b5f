/* Short ways to write small CellML files, and to look at the models that they give. */
#ifndef FLM_TESTS_CELLML_MARKUP_H
#define FLM_TESTS_CELLML_MARKUP_H

#include "ode/equations/model.h"
#include "tests/support/support.h"

#define MODEL(version, content)                                                                    \
    "<model name='test' xmlns='http://www.cellml.org/cellml/" version "#'"                         \
    " xmlns:cmeta='http://www.cellml.org/metadata/1.0#'"                                           \
    " xmlns:xlink='http://www.w3.org/1999/xlink'>" content "</model>"
#define UNITS(name, attributes) "<units name='" name "'><unit " attributes "/></units>"
#define MS UNITS("ms", "prefix='milli' units='second'")
#define MV UNITS("mV", "prefix='milli' units='volt'")
#define COMPONENT(name, content) "<component name='" name "'>" content "</component>"
#define VARIABLE(name, units) "<variable name='" name "' units='" units "'/>"
#define INPUT(name, units) "<variable name='" name "' units='" units "' public_interface='in'/>"
#define VALUE(name, units, value)                                                                  \
    "<variable name='" name "' units='" units "' initial_value='" value "'/>"
#define MAP(first, second) "<map_variables variable_1='" first "' variable_2='" second "'/>"
#define CONNECT_1(first, second, maps)                                                             \
    "<connection><map_components component_1='" first "' component_2='" second "'/>" maps          \
    "</connection>"
#define CONNECT_2(first, second, maps)                                                             \
    "<connection component_1='" first "' component_2='" second "'>" maps "</connection>"
#define IMPORT(href, content) "<import xlink:href='" href "'>" content "</import>"
#define TAKE(name, original) "<component name='" name "' component_ref='" original "'/>"
#define WITHIN(name, content) "<component_ref component='" name "'>" content "</component_ref>"

#define MATH(content) "<math xmlns='http://www.w3.org/1998/Math/MathML'>" content "</math>"
#define APPLY(name, operands) "<apply><" name "/>" operands "</apply>"
#define CI(name) "<ci>" name "</ci>"
#define CN(number) "<cn>" #number "</cn>"
#define RATE(name) APPLY("diff", "<bvar>" CI("t") "</bvar>" CI(name))
#define EQUATION(left, right) MATH(APPLY("eq", left right))
#define PIECE(value, condition) "<piece>" value condition "</piece>"

/* A component with the time t and the state y, which starts at 1. */
#define CELL(content)                                                                              \
    "<component name='cell'>" VARIABLE("t", "second") VALUE("y", "dimensionless", "1") content     \
        "</component>"
#define DECAY EQUATION(RATE("y"), APPLY("minus", CI("y")))

/* Writes model.cellml and loads it. Notices go to test_notices. `model` may be NULL. */
flm_status test_load_text(const char *text, flm_model **model);

/* The initial value and rate of a state, in a model or in the text of one. */
double test_initial_value(const flm_model *model, const char *state);
double test_initial_rate(const flm_model *model, const char *state);
double test_rate_in(const char *text, const char *state);

/* A string that lives until the program ends. */
const char *test_repeat(const char *text, int count);

#endif
