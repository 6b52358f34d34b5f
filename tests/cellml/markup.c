#include "tests/cellml/markup.h"

#include "src/core/text.h"

flm_status test_load_text(const char *text, flm_model **model) {
    flm_model *loaded = NULL;
    const flm_status status = flm_model_load(test_write("model.cellml", text),
                                             &(flm_model_options){.notice = test_notice}, &loaded);
    if (model)
        *model = loaded;
    else
        flm_model_destroy(loaded);
    return status;
}

double test_initial_value(const flm_model *model, const char *state) {
    int index;
    assert_ok(flm_model_find_state(model, state, &index));
    return model->states[index].value;
}

double test_initial_rate(const flm_model *model, const char *state) {
    int index;
    double rates[64];
    assert_true(model->info.states <= FLM_LENGTH(rates));
    assert_ok(flm_model_find_state(model, state, &index));
    assert_ok(flm_model_evaluate(model, 0, NULL, rates));
    return rates[index];
}

double test_rate_in(const char *text, const char *state) {
    flm_model *model;
    assert_ok(test_load_text(text, &model));
    const double rate = test_initial_rate(model, state);
    flm_model_destroy(model);
    return rate;
}

const char *test_repeat(const char *text, int count) {
    flm_text repeated = {0};
    for (int i = 0; i < count; i++) flm_text_add(&repeated, text);
    const char *kept = test_format("%s", flm_text_string(&repeated));
    flm_text_free(&repeated);
    return kept;
}
