/* Running `fulmen run` as a user does. */
#ifndef FLM_TESTS_RUN_RUNS_H
#define FLM_TESTS_RUN_RUNS_H

#include "tests/support/support.h"

#include <sys/types.h>

/* A sheet of 4 x 1 mm and 21 x 6 nodes, which a plane wave crosses along x in 12 ms. Most tests
 * change it by --set alone, and so share its kernels. */
const char *test_sheet_case(void);

/* Runs a case into the test's folder `out`, with further words. */
#define test_run_case(path, out, ...)                                                              \
    test_command("fulmen", "run", path, "--threads", "1", "--out", test_path(out), __VA_ARGS__)

#define assert_exits(outcome, status, part)                                                        \
    test_check_exit(outcome, status, part, __FILE__, __LINE__)
void test_check_exit(test_outcome outcome, int status, const char *part, const char *file,
                     int line);

/* A file in the test's folder `out`. */
const char *test_result(const char *out, const char *name);
bool test_has_result(const char *out, const char *name);
double test_summary(const char *out, const char *path);

/* The numbers of a .dat or .csv file, after any header, for free(). */
double *test_numbers(const char *path, int *count);

/* Starts `fulmen` with the words, ended by NULL, and its messages in the file `log`. */
pid_t test_start(const char *const *words, const char *log);

/* Returns false if the process ends before the file is there. It is then left to be waited for. */
bool test_await_file(pid_t process, const char *path);

/* Sends the signal, unless it is 0, and waits. Returns the exit status, or 128 + n after signal n.
 */
int test_stop(pid_t process, int signal_number);

#endif
