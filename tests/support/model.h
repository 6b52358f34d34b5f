/* Small models, written out in a test. */
#ifndef FLM_TESTS_SUPPORT_MODEL_H
#define FLM_TESTS_SUPPORT_MODEL_H

#include <fulmen/model.h>

/* Loads .mmt text, less its first line "[[model]]". The caller destroys the model. */
flm_model *test_model(const char *text);

/* A built-in model, or a file. */
flm_model *test_model_named(const char *name);

#endif
