/* MathML against the C library. Runs on the host alone. */
#include "tests/cellml/markup.h"

/* Its operands are states, so that nothing is folded on the way. */
/* clang-format off */
static const char *model_of(const char *expression) {
    return test_format(MODEL("2.0", CELL(VALUE("a", "dimensionless", "0.3")
                                         VALUE("b", "dimensionless", "7")
                                         EQUATION(RATE("a"), CN(0))      
                                         EQUATION(RATE("b"), CN(0))      
                                         EQUATION(RATE("y"), "\n%s"))),
                       expression);
}
/* clang-format on */

#define A CI("a")
#define B CI("b")
static const double a = 0.3, b = 7;

typedef struct {
    const char *expression;
    double value;
} example;

static void check(const example *examples, int count) {
    for (int i = 0; i < count; i++) {
        const double value = test_rate_in(model_of(examples[i].expression), "y");
        if (!(fabs(value - examples[i].value) <= 1e-14 * fabs(examples[i].value)))
            fail_msg("%s is %.17g, not %.17g", examples[i].expression, value, examples[i].value);
    }
}

TEST(arithmetic) {
    const example examples[] = {
        {APPLY("plus", A), a},
        {APPLY("plus", A B B), a + b + b},
        {APPLY("minus", A), -a},
        {APPLY("minus", A B), a - b},
        {APPLY("times", A B B), a * b * b},
        {APPLY("divide", A B), a / b},
        {APPLY("power", B A), pow(b, a)},
        {APPLY("root", B), sqrt(b)},
        {APPLY("root", "<degree>" CN(3) "</degree>" B), cbrt(b)},
        {APPLY("exp", A), exp(a)},
        {APPLY("ln", B), log(b)},
        {APPLY("log", B), log10(b)},
        {APPLY("log", "<logbase>" CN(2) "</logbase>" B), log2(b)},
        {APPLY("abs", APPLY("minus", A)), a},
        {APPLY("floor", APPLY("minus", A)), -1},
        {APPLY("ceiling", A), 1},
        {APPLY("factorial", B), 5040},
        {APPLY("factorial", CN(0)), 1},
        {APPLY("quotient", CN(-23) B), -3},
        {APPLY("rem", CN(23) B), 2},
        {APPLY("rem", CN(-23) B), -2},
        {APPLY("min", B A CN(1)), a},
        {APPLY("max", A B CN(1)), b},
    };
    check(examples, FLM_LENGTH(examples));
}

TEST(trigonometry) {
    const example examples[] = {
        {APPLY("sin", A), sin(a)},       {APPLY("csc", A), 1 / sin(a)},
        {APPLY("cos", A), cos(a)},       {APPLY("sec", A), 1 / cos(a)},
        {APPLY("tan", A), tan(a)},       {APPLY("cot", A), cos(a) / sin(a)},
        {APPLY("sinh", A), sinh(a)},     {APPLY("csch", A), 1 / sinh(a)},
        {APPLY("cosh", A), cosh(a)},     {APPLY("sech", A), 1 / cosh(a)},
        {APPLY("tanh", A), tanh(a)},     {APPLY("coth", A), cosh(a) / sinh(a)},
        {APPLY("arcsin", A), asin(a)},   {APPLY("csc", APPLY("arccsc", B)), b},
        {APPLY("arccos", A), acos(a)},   {APPLY("sec", APPLY("arcsec", B)), b},
        {APPLY("arctan", A), atan(a)},   {APPLY("cot", APPLY("arccot", B)), b},
        {APPLY("arcsinh", A), asinh(a)}, {APPLY("csch", APPLY("arccsch", B)), b},
        {APPLY("arccosh", B), acosh(b)}, {APPLY("sech", APPLY("arcsech", A)), a},
        {APPLY("arctanh", A), atanh(a)}, {APPLY("coth", APPLY("arccoth", B)), b},
    };
    check(examples, FLM_LENGTH(examples));
}

#define YES APPLY("lt", A B)
#define NO APPLY("gt", A B)

TEST(conditions) {
    const example examples[] = {
        {YES, 1},
        {NO, 0},
        {APPLY("lt", A A), 0},
        {APPLY("leq", A A B), 1},
        {APPLY("geq", B B A), 1},
        {APPLY("geq", A B), 0},
        {APPLY("lt", A B CN(5)), 0},
        {APPLY("gt", B CN(5) A), 1},
        {APPLY("eq", B CN(7) B), 1},
        {APPLY("neq", A B), 1},
        {APPLY("and", YES YES NO), 0},
        {APPLY("and", YES "<true/>"), 1},
        {APPLY("or", NO "<false/>" YES), 1},
        {APPLY("xor", YES YES), 0},
        {APPLY("xor", YES YES YES), 1},
        {APPLY("not", NO), 1},
        {APPLY("implies", YES NO), 0},
        {APPLY("implies", NO NO), 1},
        {"<piecewise>" PIECE(CN(2), NO) PIECE(A, YES) PIECE(B, YES) "</piecewise>", a},
        {"<piecewise><otherwise>" B "</otherwise>" PIECE(A, NO) "</piecewise>", b},
        {"<piecewise>" PIECE(A, NO) "</piecewise>", 0},
        {"<apply><piecewise>" PIECE(A, YES) "</piecewise></apply>", a},
    };
    check(examples, FLM_LENGTH(examples));
}

TEST(numbers_and_names) {
    const example examples[] = {
        {"<cn>\n\t1.0E+03 </cn>", 1000},
        {"<cn>+.5</cn>", 0.5},
        {"<cn type='integer' base='10'>-4</cn>", -4},
        {"<cn type='e-notation'> 6.948 <sep/>\r\n -6 </cn>", 6.948e-6},
        {"<cn type='rational'>1<sep/>8</cn>", 0.125},
        {"<cn>1<!-- a comment -->2</cn>", 12},
        {"<ci> <![CDATA[a]]>\n</ci>", a},
        {"<pi/>", M_PI},
        {"<exponentiale/>", M_E},
        {APPLY("exp", APPLY("minus", "<infinity/>")), 0},
        {APPLY("neq", "<notanumber/>" A), 1},
        {APPLY("exp", APPLY("times", B APPLY("ln", CN(0)))), 0},
        {"<semantics>" A "<annotation-xml><mi>x</mi></annotation-xml></semantics>", a},
    };
    check(examples, FLM_LENGTH(examples));
}

TEST(what_is_refused_is_named_with_its_line) {
    const struct {
        const char *expression, *message;
        flm_status status;
    } examples[] = {
        {APPLY("int", A), "<int> is not supported", FLM_ERROR_UNSUPPORTED},
        {"<vector/>", "<vector> is not supported", FLM_ERROR_UNSUPPORTED},
        {"<cn base='16'>F</cn>", "base 16", FLM_ERROR_UNSUPPORTED},
        {"<cn type='complex-polar'>1<sep/>2</cn>", "complex-polar", FLM_ERROR_UNSUPPORTED},
        {APPLY("diff", "<bvar>" CI("t") "<degree>" CN(2) "</degree></bvar>" A), "higher order",
         FLM_ERROR_UNSUPPORTED},
        {APPLY("diff", "<bvar>" B "</bvar>" A), "more than one variable", FLM_ERROR_UNSUPPORTED},
        {APPLY("diff", "<bvar>" CI("t") "</bvar>" APPLY("exp", A)), "anything but one variable",
         FLM_ERROR_UNSUPPORTED},
        {APPLY("diff", A), "needs a <bvar>", FLM_ERROR_INPUT},
        {APPLY("divide", A), "<divide> cannot have 1 operand", FLM_ERROR_INPUT},
        {APPLY("exp", A B), "<exp> cannot have 2 operands", FLM_ERROR_INPUT},
        {APPLY("plus", A " 5 " B), "stray text \"5\"", FLM_ERROR_INPUT},
        {"<apply/>", "<apply> is empty", FLM_ERROR_INPUT},
        {"<cn>1,5</cn>", "\"1,5\" in <cn> is not a finite number", FLM_ERROR_INPUT},
        {"<cn>1e999</cn>", "not a finite number", FLM_ERROR_INPUT},
        {"<cn>1<sep/>3</cn>", "e-notation or rational", FLM_ERROR_INPUT},
        {CI("c"), "\"cell\" has no variable \"c\"", FLM_ERROR_INPUT},
        {"<piecewise>" PIECE(A, "") "</piecewise>", "a value and a condition", FLM_ERROR_INPUT},
        {"<ci xmlns='urn:typo'>a</ci>", "not in MathML's namespace", FLM_ERROR_INPUT},
    };
    for (int i = 0; i < FLM_LENGTH(examples); i++) {
        assert_fails(test_load_text(model_of(examples[i].expression), NULL), examples[i].status,
                     examples[i].message);
        assert_contains(flm_last_error(), "model.cellml:2: ");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(trigonometry),
        cmocka_unit_test(conditions),
        cmocka_unit_test(numbers_and_names),
        cmocka_unit_test(what_is_refused_is_named_with_its_line),
    };
    return test_run(tests);
}
