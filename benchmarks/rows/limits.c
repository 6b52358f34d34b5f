/* What the device can do at best, against which the other rows are judged. */
#include "benchmarks/bench.h"
#include "src/device/memory.h"
#include "src/linalg/vector.h"

enum { CHAINS = 6, ROUNDS = 1000 };

typedef struct {
    flm_vector *x, *y;
    flm_kernel kernel;
} job;

static flm_status stream(void *data) {
    const job *work = data;
    return flm_vector_combine(0.5, work->x, 0.5, work->y);
}

/* Independent chains of y = y / 2 + x / 2, as many as keep the multipliers busy. */
static const char chains[] =
    "typedef struct { const real *x; real *y; } flm_arguments;\n"
    "FLM_KERNEL(flm_chains, flm_arguments) {\n"
    "    real y[CHAINS][FLM_SLOTS], half[FLM_SLOTS];\n"
    "    const int64_t first = team.index * FLM_LANES;\n"
    "    FLM_EACH_LANE (i) half[FLM_SLOT(i)] = args.x[first + i] / 2;\n"
    "    FLM_UNROLL for (int c = 0; c < CHAINS; c++) FLM_EACH_LANE (i) y[c][FLM_SLOT(i)] = c;\n"
    "    for (int round = 0; round < ROUNDS; round++)\n"
    "        FLM_UNROLL for (int c = 0; c < CHAINS; c++)\n"
    "            FLM_EACH_LANE (i) y[c][FLM_SLOT(i)] = fma(y[c][FLM_SLOT(i)], 0.5, "
    "half[FLM_SLOT(i)]);\n"
    "    FLM_EACH_LANE (i) {\n"
    "        real sum = 0;\n"
    "        FLM_UNROLL for (int c = 0; c < CHAINS; c++) sum += y[c][FLM_SLOT(i)];\n"
    "        args.y[first + i] = sum / CHAINS;\n"
    "    }\n"
    "}\n";

static flm_status multiply(void *data) {
    const job *work = data;
    const real *arguments[] = {work->x->values, work->y->values};
    return flm_kernel_launch(
        &work->kernel,
        (flm_launch){.teams = work->x->size / work->kernel.info.lanes, .arguments = arguments});
}

static flm_status measure(const bench_settings *settings, bool arithmetic, job *work,
                          bench_result *result) {
    const int64_t standard = (int64_t)(arithmetic ? 1 << 16 : 1 << 24) * (settings->gpu ? 16 : 1);
    const int32_t size = (int32_t)((settings->size ? settings->size : standard) & ~255);
    FLM_TRY(flm_vector_create(settings->context, settings->precision, size, &work->x));
    FLM_TRY(flm_vector_create(settings->context, settings->precision, size, &work->y));
    FLM_TRY(flm_vector_fill(work->x, 1));
    FLM_TRY(flm_vector_fill(work->y, !arithmetic));
    if (arithmetic) {
        flm_source source = {.name = "chains", .precision = settings->precision};
        flm_source_define(&source, "CHAINS", CHAINS);
        flm_source_define(&source, "ROUNDS", ROUNDS);
        flm_text_add(&source.text, chains);
        FLM_TRY(flm_kernel_build(settings->context, &source, "flm_chains", &work->kernel));
    }
    const double each =
        arithmetic ? 2.0 * CHAINS * ROUNDS : 3.0 * (double)flm_real_size(settings->precision);
    FLM_TRY(
        bench_measure(settings, NULL, arithmetic ? multiply : stream, work, each * size, result));
    result->expected = result->size = size;
    result->tolerance = 1e-6 * size;
    return flm_vector_dot(work->x, work->y, &result->check);
}

static flm_status run(const bench_row *row, const bench_settings *settings, bench_result *result) {
    job work = {0};
    const flm_status status = measure(settings, row->data == chains, &work, result);
    flm_vector_destroy(work.x);
    flm_vector_destroy(work.y);
    return status;
}

const bench_row bench_limit_rows[] = {
    {.name = "memory-limit", .unit = "bytes/s", .small_size = 1024, .run = run},
    {.name = "arithmetic-limit", .unit = "flop/s", .small_size = 256, .run = run, .data = chains},
    {0}};
