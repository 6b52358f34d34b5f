#include "tests/support/support.h"

#include "src/core/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static flm_context *context;
static flm_text notices;
static char *folder;
static char **strings;
static int64_t string_count, string_capacity;

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int test_run_group(const char *name, const struct CMUnitTest *tests, int count) {
    cmocka_set_test_filter(getenv("FULMEN_TEST_FILTER"));
    const int failures = _cmocka_run_group_tests(name, tests, count, NULL, NULL);
    if (folder) nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    flm_context_destroy(context);
    flm_text_free(&notices);
    while (string_count) free(strings[--string_count]);
    free(strings);
    return failures != 0;
}

void test_check_status(flm_status status, flm_status expected, const char *part, const char *file,
                       int line) {
    if (status == expected && strstr(flm_last_error(), part)) return;
    print_error("status %d (%s), expected %d (%s)\n", status, status ? flm_last_error() : "",
                expected, part);
    _fail(file, line);
}

void test_check_near(double value, double expected, double tolerance, const char *expression,
                     const char *file, int line) {
    if (fabs(value - expected) <= tolerance) return;
    print_error("%s is %.17g, not %.17g +- %g\n", expression, value, expected, tolerance);
    _fail(file, line);
}

void test_check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part)) return;
    print_error("'%s' is not in:\n%.2000s\n", part, text);
    _fail(file, line);
}

void test_notice(const char *message, void *data) {
    (void)data;
    flm_text_printf(&notices, "%s\n", message);
}

const char *test_notices(void) {
    const char *lines = test_format("%s", flm_text_string(&notices));
    flm_text_free(&notices);
    return lines;
}

flm_context *test_context(void) {
    if (!context)
        assert_ok(flm_context_create(&(flm_context_options){.notice = test_notice}, &context));
    return context;
}

bool test_small(void) { return getenv("FULMEN_TEST_SMALL"); }

/* SplitMix64. */
double test_random(uint64_t *seed) {
    uint64_t z = *seed += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static char *keep(flm_text *text) {
    assert_ok(text->status);
    assert_ok(FLM_RESERVE(strings, string_capacity, string_count + 1));
    return strings[string_count++] = text->data;
}

const char *test_format(const char *format, ...) {
    flm_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    flm_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return keep(&text);
}

const char *test_data(const char *path) {
    const char *data = getenv("FULMEN_TEST_DATA");
    if (!data || !*data) skip();
    return test_format("%s/%s", data, path);
}

const char *test_source(const char *path) {
    const char *moved = getenv("FULMEN_TEST_SOURCE");
    return test_format("%s/%s", moved ? moved : FLM_SOURCE_DIR, path);
}

const char *test_path(const char *name) {
    if (!folder) folder = mkdtemp((char *)test_format("%s/fulmen-test-XXXXXX", P_tmpdir));
    assert_non_null(folder);
    return test_format("%s/%s", folder, name);
}

const char *test_write(const char *name, const char *text) {
    const char *path = test_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0 && !fclose(file));
    return path;
}

const char *test_read(const char *path) {
    flm_text text;
    assert_ok(flm_file_read(path, INT32_MAX, &text));
    return keep(&text);
}

const char *test_program(const char *name) {
    char self[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", self));
    return test_format("%.*s/../bin/%s", (int)(strrchr(self, '/') - self), self, name);
}

test_outcome test_spawn(const char *const *arguments) {
    const char *program = strncmp(*arguments, "fulmen", 6) ? *arguments : test_program(*arguments);
    const char *out = test_path("stdout"), *err = test_path("stderr");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, err, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t child;
    int ending;
    assert_int_equal(posix_spawnp(&child, program, &files, NULL, (char **)arguments, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    assert_int_equal(waitpid(child, &ending, 0), child);
    return (test_outcome){WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending),
                          test_read(out), test_read(err)};
}
