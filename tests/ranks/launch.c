#include "tests/ranks/launch.h"

test_outcome test_launch_words(int ranks, const char *path, const char *out,
                               const char *const *words) {
    const char *command[64] = {
        FLM_MPIEXEC, "-n",          test_format("%d", ranks), test_program("fulmen"), "run", path,
        "--out",     test_path(out)};
    for (int i = 0; words[i]; i++) command[8 + i] = words[i];
    return test_spawn(ranks == 1 ? command + 3 : command);
}

int test_compare_results(const char *a, const char *b, const char *name, double tolerance) {
    int count, other_count;
    double *values = test_numbers(test_result(a, name), &count);
    double *others = test_numbers(test_result(b, name), &other_count);
    assert_int_equal(count, other_count);
    for (int i = 0; i < count; i++) assert_near(others[i], values[i], tolerance);
    free(values);
    free(others);
    return count;
}
