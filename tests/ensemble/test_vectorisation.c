/* A loop over slots that gcc leaves scalar costs several times the speed, and nothing else shows
 * it. So gcc is asked which loops it gave up on. */
#include "tests/ensemble/solving.h"

#include <glob.h>
#include <sys/stat.h>

static flm_context *reporting_context(void) {
#if !defined(__x86_64__)
    skip();
#else
    if (!__builtin_cpu_supports("avx2")) skip();
#endif
    flm_context_info info;
    flm_context_describe(test_context(), &info);
    const char *version = test_command("cc", "--version").out;
    if (info.gpu || getenv("FULMEN_CC") || !strstr(version, "Free Software Foundation")) skip();
    const char *compiler =
        test_write("reporting-cc", "#!/bin/sh\nexec cc \"$@\" -fopt-info-vec-missed\n");
    assert_int_equal(chmod(compiler, 0700), 0);
    setenv("FULMEN_CC", compiler, true);
    flm_context *context;
    assert_ok(flm_context_create(NULL, &context));
    return context;
}

/* Only the driver has loops that must stay scalar: over teams, steps and the slots to refill. */
static void check_loops(flm_context *context, flm_ensemble_options system, flm_method method) {
    const char *folder = test_path(test_format("dump-%d", method));
    setenv("FULMEN_DUMP", folder, true);
    flm_ensemble *ensemble;
    assert_ok(flm_ensemble_create(context, &system, &ensemble));
    solve(ensemble, .method = method);
    flm_ensemble_destroy(ensemble);
    glob_t logs;
    assert_int_equal(glob(test_format("%s/ensemble-*.log", folder), 0, NULL, &logs), 0);
    const char *log = test_read(logs.gl_pathv[0]);
    globfree(&logs);
    assert_contains(log, "loop vectorized");
    assert_contains(log, "couldn't vectorize loop");
    for (const char *miss = log; (miss = strstr(miss + 1, "couldn't vectorize loop"));) {
        const char *line = miss;
        while (line > log && line[-1] != '\n') line--;
        assert_contains(test_format("%.*s", (int)(miss - line), line), "driver.c");
    }
}

TEST(adaptive_steps_and_small_eliminations_run_across_lanes) {
    flm_context *context = reporting_context();
    const char *text =
        "static void rates(flm_rates *x) {\n"
        "    for (int i = 0; i < 2; i++)\n"
        "        x->du[i] = cos(x->t) * (x->u[i] > 0 ? exp(-x->u[1 - i]) : sin(x->t));\n"
        "}\n";
    check_loops(context, (flm_ensemble_options){2, FLM_SINGLE, text, .states = 2}, FLM_TSIT5);
    check_loops(context, (flm_ensemble_options){2, .text = text, .states = 3}, FLM_ROSENBROCK23);
    flm_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adaptive_steps_and_small_eliminations_run_across_lanes)};
    return test_run(tests);
}
