/* The language of users' functions means the same on every back end and in both precisions. */
#include "src/device/kernel.h"
#include "src/device/memory.h"
#include "tests/support/support.h"

enum { COUNT = 100 };

typedef struct {
    int64_t count;
    real *values;
} arguments;

static const char driver[] =
    "typedef struct { int64_t count; real *values; } flm_arguments;\n"
    "FLM_KERNEL(flm_map, flm_arguments) {\n"
    "    FLM_EACH_ITEM(i, args.count) args.values[i] = f(args.values[i]);\n"
    "}\n";

static flm_status build(flm_context *context, flm_precision precision, const char *text,
                        flm_kernel *kernel) {
    flm_source source = {.name = "language", .precision = precision};
    flm_source_user(&source, "function", text);
    flm_text_add(&source.text, driver);
    return flm_kernel_build(context, &source, "flm_map", kernel);
}

static void check(const char *text, double (*expected)(double)) {
    flm_context *context = test_context();
    for (flm_precision precision = FLM_DOUBLE; precision <= FLM_SINGLE; precision++) {
        double values[COUNT];
        for (int i = 0; i < COUNT; i++) values[i] = (i + 1) / 128.0;
        flm_kernel kernel;
        arguments args = {.count = COUNT};
        assert_ok(build(context, precision, text, &kernel));
        assert_ok(flm_device_new_reals(context, precision, values, COUNT, &args.values));
        assert_ok(flm_kernel_launch(&kernel, (flm_launch){.teams = 3, .arguments = &args}));
        assert_ok(flm_device_download_reals(context, precision, values, args.values, COUNT));
        flm_device_free(context, args.values);
        for (int i = 0; i < COUNT; i++) {
            const double value = expected((i + 1) / 128.0);
            assert_near(values[i], value, fabs(value) * (precision == FLM_DOUBLE ? 1e-14 : 2e-6));
        }
    }
}

#define MATHEMATICS                                                                                \
    (exp(x) + exp2(x) + expm1(x) - log(x) - log2(x) - log10(x) + log1p(x) + sin(x) + cos(x) +      \
     tan(x) + asin(x) + acos(x) + atan(x) + sinh(x) + cosh(x) + tanh(x) + asinh(x) +               \
     acosh(1 + x) + atanh(x) + erf(x) + erfc(x) + cbrt(x) + sqrt(2) * sqrt(x) + fabs(-x) +         \
     floor(4 * x) + ceil(4 * x) + trunc(4 * x) + round(4 * x) + rint(4 * x) + pow(x, 1.5) +        \
     pow(x, 2) + pow(1 + x, -3.0) + pow(2, x) + atan2(x, 2) + hypot(x, 1) + fmod(x, .25) +         \
     copysign(x, 1) + fma(x, x, 1) + fmax(x, NAN) + fmin(0.5, x) + abs(-2) + M_PI * 1e-1 +         \
     0x1.8p-1)
#define QUOTE(...) #__VA_ARGS__
#define EXPAND(...) QUOTE(__VA_ARGS__)

static double mathematics(double x) { return MATHEMATICS; }

#undef NAN
static const char mathematics_text[] = "real f(real x) { return " EXPAND(MATHEMATICS) "; }";

static const char plain_c[] =
    "\xEF\xBB\xBF#include <math.h>\r\n"
    "#include <stdint.h> // in the prelude\r\n"
    "#define args 3\r\n"
    "typedef struct { double a, b; } pair;\n"
    "static const double gamma = 0.5, weights[args] = {1, 2.0f, 3.};\n"
    "static double step(const double *restrict u, int32_t n) {\n"
    "    double new = 0; /* \"1.0 */\n"
    "    for (int i = 0; i < n; i++) new += weights[i] * u[i];\n"
    "    return new;\n"
    "}\n"
    "double f(double x) {\n"
    "    int two = 2;\n"
    "    float u[4] = {0, x, two, expf(0)};\n"
    "    pair this = {.a = gamma, .b = 1e-300};\n"
    "    bool large = x > this.a && isfinite(x) && !isnan(x) && x < 1e300 && x > DBL_EPSILON;\n"
    "    if (large) return step(&u[1], args);\n"
    "    return this.b + x;\n"
    "}";

static double plain(double x) { return x > 0.5 ? x + 7 : x; }

TEST(math_functions_agree_with_libm) { check(mathematics_text, mathematics); }

TEST(ordinary_c_is_accepted) { check(plain_c, plain); }

TEST(no_double_leaks_into_single_precision) {
    flm_context *context = test_offline_context();
    flm_kernel kernel;
    assert_ok(build(context, FLM_SINGLE, mathematics_text, &kernel));
    assert_ok(build(context, FLM_SINGLE, plain_c, &kernel));
    /* The check itself sees a leak that only the library's own text could cause. */
    flm_source source = {.name = "leak", .precision = FLM_SINGLE};
    flm_text_printf(&source.text, "real f(real x) { return (double)x / 3 + x; }\n%s", driver);
    assert_fails(flm_kernel_build(context, &source, "flm_map", &kernel), FLM_ERROR_NUMERICAL,
                 "leaks");
    flm_context_destroy(context);
}

TEST(errors_name_the_users_line) {
    static const char *const texts[] = {
        "real f(real x) {\n\n    return x + missing;\n}",
        "real f(real x) {\n\n    return unknown_function(x);\n}",
        "#include <math.h>\n\n#include <stdio.h>\nreal f(real x) { return x; }",
        "real f(real x) {\n    /* 1.0\n */ return 1.0.0;\n}"};
    for (int i = 0; i < FLM_LENGTH(texts); i++) {
        flm_kernel kernel;
        assert_fails(build(test_context(), FLM_DOUBLE, texts[i], &kernel), FLM_ERROR_COMPILE,
                     "function:3");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(math_functions_agree_with_libm),
        cmocka_unit_test(ordinary_c_is_accepted),
        cmocka_unit_test(no_double_leaks_into_single_precision),
        cmocka_unit_test(errors_name_the_users_line),
    };
    return test_run(tests);
}
