/* Text in and out. Runs on the host alone. */
#include "src/core/escape.h"
#include "src/core/file.h"
#include "src/core/json.h"
#include "src/core/names.h"
#include "src/core/number.h"
#include "tests/support/support.h"

static const char *escaped(void (*escape)(flm_text *, const char *), const char *string) {
    flm_text text = {0};
    escape(&text, string);
    const char *result = test_format("%s", flm_text_string(&text));
    flm_text_free(&text);
    return result;
}

TEST(users_text_stays_text) {
    assert_string_equal(escaped(flm_escape_xml, "<é a='&'>\1\xE9"),
                        "&#60;é a=&#39;&#38;&#39;&#62;\uFFFD\uFFFD");
    assert_string_equal(escaped(flm_escape_json, "\"\\\n€\xED\xA0\x80"),
                        "\"\\\"\\\\\\u000a€\uFFFD\uFFFD\uFFFD\"");
    assert_string_equal(escaped(flm_escape_csv, "=1,\"2\""), "\"'=1,\"\"2\"\"\"");
    assert_string_equal(escaped(flm_escape_csv, "apex"), "apex");
}

TEST(numbers_read_back_exactly) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        const double value = ldexp(test_random(&seed) - 0.5, (int)(test_random(&seed) * 200) - 100);
        char rounded[40];
        flm_text text = {0};
        flm_text_number(&text, value);
        flm_format(rounded, sizeof rounded, "%.*g", 1 + i % 17, value);
        double read;
        assert_ptr_equal(flm_parse_real(text.data, &read), text.data + text.length);
        assert_true(read == value);
        assert_non_null(flm_parse_real(rounded, &read));
        assert_true(read == strtod(rounded, NULL));
        flm_text_free(&text);
    }
    int64_t whole;
    assert_string_equal(flm_parse_integer("-42x", &whole), "x");
    assert_int_equal(whole, -42);
    assert_null(flm_parse_integer("9223372036854775808", &whole));
}

TEST(json_nests) {
    flm_json json = {.one_line = true};
    flm_json_object(&json, NULL);
    flm_json_array(&json, "a");
    flm_json_number(&json, NULL, 0.1);
    flm_json_number(&json, NULL, NAN);
    flm_json_end(&json);
    flm_json_string(&json, "b", "c");
    flm_json_end(&json);
    assert_string_equal(json.text.data, "{\"a\": [0.1, null], \"b\": \"c\"}\n");
    flm_text_free(&json.text);
}

TEST(a_failed_write_leaves_the_earlier_file) {
    const char *path = test_write("result", "earlier");
    flm_output output;
    assert_ok(flm_output_open(path, &output));
    flm_output_printf(&output, "later");
    assert_int_equal(flm_output_close(&output, FLM_ERROR_NUMERICAL), FLM_ERROR_NUMERICAL);
    assert_string_equal(test_read(path), "earlier");
    assert_fails(flm_output_open(test_path("missing/result"), &output), FLM_ERROR_OUTPUT,
                 "missing/result");
    flm_text content;
    assert_fails(flm_file_read(path, 3, &content), FLM_ERROR_LIMIT, "the limit is");
    assert_fails(flm_file_read(test_path(""), 100, &content), FLM_ERROR_INPUT,
                 "not a regular file");
}

TEST(an_unknown_name_gets_the_nearest) {
    int index;
    assert_fails(
        flm_name_find("key", "Fibers", (const char *[]){"mesh", "fibres", "time"}, 3, &index),
        FLM_ERROR_ARGUMENT, "the nearest is 'fibres' (known: mesh, fibres, time)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_text_stays_text),
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(json_nests),
        cmocka_unit_test(a_failed_write_leaves_the_earlier_file),
        cmocka_unit_test(an_unknown_name_gets_the_nearest),
    };
    return test_run(tests);
}
