/* What the library needs to know of a user's C text, and to do to it, before it joins others. */
#ifndef FLM_ASSEMBLY_USER_TEXT_H
#define FLM_ASSEMBLY_USER_TEXT_H

#include "src/device/source.h"

/* Refuses a text that is too long, or does not define `function` at file scope. */
flm_status flm_user_text_check(const char *text, const char *function);

/* Whether `name` occurs as a word; and whether it does so after `.` or `->`. */
bool flm_user_text_mentions(const char *text, const char *name);
bool flm_user_text_has_member(const char *text, const char *name);

/* As flm_source_user, with `prefix` before every name that the text declares at file scope, so that
 * several texts can share a translation unit. */
void flm_user_text_add(flm_source *source, const char *label, const char *prefix, const char *text);

#endif
