#include "tests/support/mutate.h"

#include "src/core/file.h"
#include "tests/support/support.h"

static int64_t pick(uint64_t *seed, int64_t count) {
    return (int64_t)(test_random(seed) * (double)count);
}

static void damage(flm_text *text, uint64_t *seed) {
    static const char *const extremes[] = {
        "0",     "-1",  "1",      "2147483647", "4294967296",
        "1e308", "nan", "1e-320", "0.5",        "99999999999999999999",
        ""};
    const char *old = flm_text_string(text), *insert = "";
    int64_t start = pick(seed, text->length), dropped = 0, inserted = 0;
    const int64_t piece = 1 + pick(seed, 40), other = pick(seed, text->length);
    const char byte = (char)pick(seed, 256);
    switch (pick(seed, 8)) {
    case 0: dropped = text->length; break;
    case 1: dropped = piece; break;
    case 2:
        insert = old + other;
        inserted = FLM_MIN(piece, text->length - other);
        break;
    case 3:
    case 4:
        insert = &byte;
        dropped = inserted = 1;
        break;
    default:
        start += (int64_t)strcspn(old + start, "0123456789");
        dropped = (int64_t)strspn(old + start, "0123456789.");
        insert = extremes[pick(seed, FLM_LENGTH(extremes))];
        inserted = (int64_t)strlen(insert);
    }
    const int64_t end = FLM_MIN(start + dropped, text->length);
    flm_text damaged = {0};
    flm_text_append(&damaged, old, start);
    flm_text_append(&damaged, insert, inserted);
    flm_text_append(&damaged, old + end, text->length - end);
    flm_text_free(text);
    *text = damaged;
}

void test_mutate(const char *from, const char *to, uint64_t *seed) {
    flm_text text;
    assert_ok(flm_file_read(from, INT32_MAX, &text));
    for (int64_t faults = 1 + pick(seed, 3); faults; faults--) damage(&text, seed);
    remove(to); /* some file systems flush a file that is truncated and written again */
    FILE *file = fopen(to, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(text.data, 1, text.length, file), text.length);
    assert_int_equal(fclose(file), 0);
    flm_text_free(&text);
}
