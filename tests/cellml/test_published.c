/* Published CellML files against Myokit's reading of them, and the built-in models against those
 * files. Runs on the host alone. */
#include "tests/cellml/markup.h"
#include "tests/cellml/published.h"

enum { MAX_STATES = 64 };

static void check_states(const flm_model *model, const char *results) {
    assert_int_equal(model->info.states, (int)test_json_number(results, "n_states"));
    for (int i = 0; i < model->info.states; i++) {
        const char *state = test_json(results, test_format("states|%d", i));
        const char *name = test_json(state, "variable");
        const double rate = test_json_number(state, "initial_derivative");
        assert_near(test_initial_value(model, name), test_json_number(state, "initial_value"), 0);
        assert_near(test_initial_rate(model, name), rate, 1e-9 * fabs(rate) + 1e-14);
    }
}

static void check_roles(const flm_model *model, const char *results) {
    assert_true(model->info.voltage >= 0);
    assert_string_equal(model->states[model->info.voltage].name,
                        test_json(results, "voltage|variable"));
    assert_near(model->info.voltage_unit, test_json_number(results, "voltage|to_mV"), 0);
    assert_near(model->info.time_unit, test_json_number(results, "time|to_ms"), 0);
    const char *stimulus = test_json(results, "stimulus|variable");
    assert_string_equal(model->info.stimulus ? model->info.stimulus : "none",
                        stimulus ? stimulus : "none");
}

TEST(files_give_their_initial_derivatives) {
    for (const test_published_model *each = test_published; each->name; each++) {
        flm_model *model;
        assert_ok(flm_model_load(test_published_path(each->name), NULL, &model));
        const char *results = test_published_results(each->name);
        check_states(model, results);
        check_roles(model, results);
        flm_model_destroy(model);
    }
}

TEST(voltage_and_stimulus_are_found_without_annotations) {
    for (const test_published_model *each = test_published; each->name; each++) {
        char *text;
        assert_ok(flm_string_copy(test_read(test_published_path(each->name)), &text));
        for (char *id = text; (id = strstr(id, "cmeta:id=")); id++) id[strlen("cmeta:")] = 'x';
        flm_model *model;
        assert_ok(test_load_text(text, &model));
        check_roles(model, test_published_results(each->name));
        flm_model_destroy(model);
        free(text);
    }
}

/* The two models name their states differently. States that start alike are told apart by their
 * rates, and the first of the file's that fits and is free is taken. */
static void pair_states(const flm_model *builtin, const flm_model *file, int *twins) {
    bool taken[MAX_STATES] = {0};
    for (int i = 0; i < builtin->info.states; i++) {
        const flm_model_variable ours = builtin->states[i];
        const double rate = test_initial_rate(builtin, ours.name);
        int j = 0;
        for (; j < file->info.states; j++) {
            const flm_model_variable theirs = file->states[j];
            if (!taken[j] && fabs(theirs.value - ours.value) < 1e-100 &&
                fabs(test_initial_rate(file, theirs.name) - rate) <= 1e-8 * fabs(rate) + 1e-100)
                break;
        }
        if (j == file->info.states) fail_msg("%s starts unlike the file's states", ours.name);
        taken[twins[i] = j] = true;
    }
}

/* Away from rest every term matters, and so does every coefficient. */
static void compare_at_random_states(const flm_model *builtin, const flm_model *file) {
    const int count = builtin->info.states;
    assert_int_equal(count, file->info.states);
    int twins[MAX_STATES];
    pair_states(builtin, file, twins);
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        double ours[MAX_STATES], theirs[MAX_STATES], our_rates[MAX_STATES], their_rates[MAX_STATES];
        for (int i = 0; i < count; i++) {
            const double r = test_random(&seed);
            if (i == builtin->info.voltage)
                ours[i] = -100 + 160 * r;
            else if (*builtin->states[i].unit)
                ours[i] = builtin->states[i].value * (0.5 + 2 * r);
            else
                ours[i] = r;
            theirs[twins[i]] = ours[i];
        }
        const double time = trial + 0.5; /* also within each one's pulse */
        assert_ok(flm_model_evaluate(builtin, time, ours, our_rates));
        assert_ok(flm_model_evaluate(file, time, theirs, their_rates));
        for (int i = 0; i < count; i++)
            assert_near(our_rates[i], their_rates[twins[i]], 1e-9 * fabs(our_rates[i]) + 1e-15);
    }
}

TEST(built_in_models_have_the_rates_of_the_files) {
    for (const test_published_model *each = test_published; each->name; each++) {
        if (!each->builtin) continue;
        flm_model *file, *builtin;
        assert_ok(flm_model_load(test_published_path(each->name), NULL, &file));
        assert_ok(flm_model_load(each->builtin, NULL, &builtin));
        compare_at_random_states(builtin, file);
        for (int type = 1; type <= 2 && !strcmp(each->builtin, "torord2019"); type++) {
            assert_ok(flm_model_set_parameter(builtin, "cell.type", type));
            assert_ok(flm_model_set_parameter(builtin, "ikatp.fraction", 0.2));
            assert_ok(flm_model_set_parameter(file, "celltype", type));
            assert_ok(flm_model_set_parameter(file, "fkatp", 0.2));
            compare_at_random_states(builtin, file);
        }
        flm_model_destroy(builtin);
        flm_model_destroy(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_give_their_initial_derivatives),
        cmocka_unit_test(voltage_and_stimulus_are_found_without_annotations),
        cmocka_unit_test(built_in_models_have_the_rates_of_the_files),
    };
    return test_run(tests);
}
