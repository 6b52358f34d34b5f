#include "tests/support/model.h"

#include "tests/support/support.h"

flm_model *test_model(const char *text) {
    return test_model_named(test_write("model.mmt", test_format("[[model]]\n%s", text)));
}

flm_model *test_model_named(const char *name) {
    flm_model *model;
    assert_ok(flm_model_load(name, &(flm_model_options){.notice = test_notice}, &model));
    return model;
}
