#include "tests/run/runs.h"

#include "src/core/file.h"
#include "src/core/number.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

const char *test_sheet_case(void) {
    return test_write("sheet.yaml",
                      "mesh:\n"
                      "  box: {size: [4, 1], cells: [20, 5]}\n"
                      "fibres: {direction: [1, 0, 0]}\n"
                      "tissue:\n"
                      "  - cell_model: mitchell-schaeffer\n"
                      "    conductivity: [0.2, 0.1]\n"
                      "stimuli:\n"
                      "  - {box: [[0, 0, 0], [0.6, 1, 0]], duration: 1, amplitude: 60}\n"
                      "time: {end: 12, step: 0.05}\n"
                      "solver: {mass: lumped, diffusion: explicit}\n"
                      "output:\n"
                      "  probes: {near: [1, 0.4, 0], far: [3.1, 0.4, 0]}\n");
}

void test_check_exit(test_outcome outcome, int status, const char *part, const char *file,
                     int line) {
    if (outcome.status != status) {
        print_error("exit status %d, not %d, with:\n%s", outcome.status, status, outcome.err);
        _fail(file, line);
    }
    test_check_contains(outcome.err, part, file, line);
}

const char *test_result(const char *out, const char *name) {
    return test_format("%s/%s", test_path(out), name);
}

bool test_has_result(const char *out, const char *name) {
    return flm_file_exists(test_result(out, name));
}

double test_summary(const char *out, const char *path) {
    return test_json_number(test_read(test_result(out, "summary.json")), path);
}

double *test_numbers(const char *path, int *count) {
    const char *text = test_read(path);
    if (*text == 't') text = strchr(text, '\n') + 1;
    double *values;
    assert_ok(FLM_NEW(values, strlen(text) / 2 + 1));
    for (*count = 0; *text; text++) {
        text = flm_parse_real(text, &values[(*count)++]);
        assert_non_null(text);
    }
    return values;
}

pid_t test_start(const char *const *words, const char *log) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log,
                                     O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY, 0600);
    pid_t process;
    assert_int_equal(
        posix_spawn(&process, test_program("fulmen"), &files, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    return process;
}

bool test_await_file(pid_t process, const char *path) {
    while (!flm_file_exists(path)) {
        siginfo_t ending = {0};
        assert_int_equal(waitid(P_PID, process, &ending, WEXITED | WNOHANG | WNOWAIT), 0);
        if (ending.si_pid) return false;
        usleep(500);
    }
    return true;
}

int test_stop(pid_t process, int signal_number) {
    int ending;
    assert_int_equal(kill(process, signal_number), 0);
    assert_int_equal(waitpid(process, &ending, 0), process);
    return WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
}
