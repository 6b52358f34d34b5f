/* Making kernel text follow its precision. */
#ifndef FLM_DEVICE_RETYPE_H
#define FLM_DEVICE_RETYPE_H

#include "src/core/text.h"

/* Appends `text` to a translation unit, with every floating literal in the given precision and
 * every call of <math.h> turned to the prelude's function. Lines stay as they are. */
void flm_retype(flm_text *unit, const char *text, flm_precision precision);

#endif
