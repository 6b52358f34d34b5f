#include "benchmarks/bench.h"

#include "src/core/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { MAX_REPEATS = 101, LONG_RUN_SECONDS = 8 };

static int ascending(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static flm_status time_once(flm_context *context, flm_status (*prepare)(void *),
                            flm_status (*work)(void *), void *data, double *seconds) {
    if (prepare) FLM_TRY(prepare(data));
    FLM_TRY(flm_context_wait(context));
    const double start = flm_seconds();
    FLM_TRY(work(data));
    FLM_TRY(flm_context_wait(context));
    *seconds = flm_seconds() - start;
    return FLM_OK;
}

static flm_status repeat(const bench_settings *settings, flm_status (*prepare)(void *data),
                         flm_status (*work)(void *data), void *data, double amount,
                         bench_result *result) {
    /* The first run compiles and fills the caches. It stands if that is nothing beside its length.
     */
    double seconds[MAX_REPEATS];
    FLM_TRY(time_once(settings->context, prepare, work, data, &seconds[0]));
    int repeats = 0;
    const double start = flm_seconds();
    const bool enough = settings->once || seconds[0] > LONG_RUN_SECONDS;
    while (!enough && repeats < MAX_REPEATS &&
           (!repeats || flm_seconds() - start < settings->seconds))
        FLM_TRY(time_once(settings->context, prepare, work, data, &seconds[repeats++]));
    qsort(seconds, repeats, sizeof *seconds, ascending);
    result->rate = amount / seconds[repeats / 2];
    return FLM_OK;
}

flm_status bench_measure(const bench_settings *settings, flm_status (*prepare)(void *data),
                         flm_status (*work)(void *data), void *data, double amount,
                         bench_result *result) {
    const int lock =
        settings->turns ? open(settings->turns, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    const flm_status status = settings->turns && flock(lock, LOCK_EX)
                                  ? flm_fail(FLM_ERROR_OUTPUT, "cannot lock %s", settings->turns)
                                  : repeat(settings, prepare, work, data, amount, result);
    if (lock >= 0) close(lock);
    return status;
}
