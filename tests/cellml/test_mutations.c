/* A damaged CellML file loads or is refused with its place. Runs on the host alone. */
#include "src/core/text.h"
#include "tests/cellml/markup.h"
#include "tests/support/mutate.h"

/* A random stretch from one `opening` character to the next `closing` one. */
static const char *pick(const char *text, char opening, char closing, uint64_t *seed, int *length) {
    const char *start, *end;
    do start = strchr(text + (int)(test_random(seed) * (double)strlen(text)), opening);
    while (!start || !(end = strchr(start + 1, closing)));
    *length = (int)(end - start);
    return start;
}

/* Puts a line, a tag, a text or an attribute in the place of another, or removes it. Changing
 * single bytes would seldom get past the XML parser. */
static char *mutate(const char *text, uint64_t *seed) {
    static const char *const brackets[] = {"\n\n", "<<", "><", "\"\"", "  "};
    const char *kind = brackets[(int)(test_random(seed) * FLM_LENGTH(brackets))];
    int old_length, new_length;
    const char *old = pick(text, kind[0], kind[1], seed, &old_length);
    const char *new = pick(text, kind[0], kind[1], seed, &new_length);
    if (test_random(seed) < 0.2) new_length = 0;
    char *mutant;
    assert_ok(flm_string_printf(&mutant, "%.*s%.*s%s", (int)(old - text), text, new_length, new,
                                old + old_length));
    return mutant;
}

TEST(mutants_load_or_are_refused_with_a_place) {
    const char *const names[] = {"cell.cellml", "channel.cellml"};
    const char *texts[2], *path = test_path(names[0]), *folder = test_path("");
    for (int i = 0; i < 2; i++) {
        texts[i] = test_read(test_source(test_format("tests/cellml/samples/%s", names[i])));
        test_write(names[i], texts[i]);
    }
    flm_model *model;
    assert_ok(flm_model_load(path, NULL, &model));
    flm_model_destroy(model);

    uint64_t seed = 1;
    int loaded = 0, refused_as_cellml = 0;
    for (int i = 0; i < 2; i++) {
        for (int trial = 0; trial < 2000; trial++) {
            char *mutant = mutate(texts[i], &seed);
            const char *written = test_write(names[i], mutant);
            free(mutant);
            if (trial % 8 == 0) test_mutate(written, written, &seed);
            const flm_status status = flm_model_load(path, NULL, &model);
            flm_model_destroy(model);
            if (status) assert_contains(flm_last_error(), folder);
            loaded += !status;
            refused_as_cellml += status && !strstr(flm_last_error(), "malformed XML");
        }
        test_write(names[i], texts[i]);
    }
    assert_true(loaded > 200 && refused_as_cellml > 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutants_load_or_are_refused_with_a_place)};
    return test_run(tests);
}
