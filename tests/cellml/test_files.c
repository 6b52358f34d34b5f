/* CellML files as people save them, bad ones, and the limits. Runs on the host alone. */
#include "src/core/file.h"
#include "tests/cellml/markup.h"

#include <unistd.h>

#define PLAIN MODEL("1.0", CELL(DECAY))
#define NOTE(content) "<documentation xmlns='urn:notes'>" content "</documentation>"
#define NOTED(content) MODEL("1.0", NOTE(content) CELL(DECAY))

TEST(saved_in_any_way_a_file_gives_the_same_model) {
    const char *const texts[] = {
        "\xEF\xBB\xBF<?xml version='1.0' encoding='UTF-8'?>\r\n" PLAIN "\r\n\r\n",
        "\n\t\n<?xml version='1.0'?><!-- pasted -->" PLAIN,
        "<?xml version='1.0' encoding='iso-8859-1'?>" NOTED("Varr\xF3"),
        "<!DOCTYPE model [<!ENTITY state 'y'>]>" MODEL(
            "1.1", CELL(EQUATION(RATE("y"), APPLY("minus", CI("&state;"))))),
        "<!DOCTYPE model SYSTEM 'absent.dtd'>" NOTED("&mu;M"),
        NOTED("<component/>" MATH("<mi>x</mi>")),
        "<c:model xmlns:c='http://www.cellml.org/cellml/1.0#'><c:component name='célula'>"
        "<c:variable c:name='t' c:units='second'/>"
        "<c:variable name='y' units=' metre ' initial_value='\t1.0E+00 '/>" DECAY
        "</c:component></c:model>",
    };
    for (int i = 0; i < FLM_LENGTH(texts); i++) assert_near(test_rate_in(texts[i], "y"), -1, 0);

    flm_text wide = {0};
    flm_text_add(&wide, "\xFF\xFE");
    for (const char *c = PLAIN; *c; c++) flm_text_append(&wide, (char[]){*c, 0}, 2);
    const char *path = test_path("en UTF-16 é.CELLML");
    assert_ok(flm_file_write(path, &wide));
    flm_text_free(&wide);
    flm_model *model;
    assert_ok(flm_model_load(path, NULL, &model));
    assert_near(test_initial_rate(model, "y"), -1, 0);
    flm_model_destroy(model);
}

typedef struct {
    const char *text, *message;
} refusal;

/* Each text has its fault on line 2. */
static void check_refused(const refusal *refusals, int count, flm_status status) {
    for (int i = 0; i < count; i++) {
        assert_fails(test_load_text(refusals[i].text, NULL), status, refusals[i].message);
        assert_contains(flm_last_error(), "model.cellml:2: ");
    }
}

#define IN_MODEL(fault) MODEL("1.1", CELL(DECAY) "\n" fault)
#define IN_CELL(fault) MODEL("1.1", CELL(DECAY "\n" fault))
#define GROWING_BY_K(fault) MODEL("1.1", CELL(EQUATION(RATE("y"), CI("k")) "\n" fault))

TEST(bad_files_are_refused_with_the_line) {
    test_write("part.xml", PLAIN);
    const refusal refusals[] = {
        {"\n", "malformed XML"},
        {"\n<html/>", "not a CellML file"},
        {"\n<model xmlns='http://www.cellml.org/cellml/9.0#'/>", "not a CellML file"},
        {"<model xmlns='http://www.cellml.org/cellml/1.0#'>\n",
         "ends inside the <model> of line 1"},
        {"\n" MODEL("1.0", ""), "no differential equation"},
        {IN_MODEL("<units></unit>"), "mismatched tag"},
        {IN_MODEL("<conection/>"), "<conection> does not belong in <model>"},
        {IN_MODEL("<component/>"), "<component> needs the attribute name"},
        {IN_MODEL(CELL("")), "the component \"cell\" is already defined on line 1"},
        {IN_MODEL(CONNECT_1("cell", "nucleus", "")), "no component \"nucleus\""},
        {IN_MODEL(COMPONENT("a", "") CONNECT_1("cell", "a", MAP("y", "y"))), "no variable \"y\""},
        {IN_MODEL(IMPORT("absent.xml", "")), "absent.xml: cannot read the file"},
        {IN_MODEL(IMPORT(".", "")), "not a regular file"},
        {IN_MODEL(IMPORT("part.xml", TAKE("a", "b"))), "part.xml has no component \"b\""},
        {IN_MODEL(IMPORT("./model.cellml", "")), "the imports form a cycle"},
        {IN_CELL(VARIABLE("y", "metre")), "\"y\" is already declared on line 1"},
        {IN_CELL(VALUE("k", "metre", "0,5")), "\"0,5\" in <variable> is not a finite number"},
        {IN_CELL(VALUE("k", "metre", "k0")), "no variable \"k0\""},
        {IN_CELL(UNITS("u", "units='volt' prefix='mili'") VARIABLE("k", "u")), "not a prefix"},
        {IN_CELL(UNITS("u", "units='volt' multiplier='0'") VARIABLE("k", "u")), "0 or infinite"},
        {IN_CELL("<math/>"), "<math> is not in MathML's namespace"},
        {IN_CELL(EQUATION(CI("t"), CN(0))), "cell.t is the time"},
    };
    check_refused(refusals, FLM_LENGTH(refusals), FLM_ERROR_INPUT);
}

TEST(what_is_not_supported_is_refused_by_name) {
    const refusal refusals[] = {
        {IN_CELL("<reaction/>"), "reactions are not supported"},
        {MODEL("2.0", CELL(DECAY "\n<reset/>")), "resets are not supported"},
        {IN_CELL(EQUATION(CN(0), APPLY("exp", CI("y")))), "implicit equations are not supported"},
        {IN_CELL(EQUATION(CI("y"), CN(2))), "cell.y already has an equation, at "},
        {GROWING_BY_K(VALUE("k", "dimensionless", "y")), "cell.k is a constant, but its initial"},
        {GROWING_BY_K(VALUE("k", "dimensionless", "z") VARIABLE("z", "dimensionless")
                          EQUATION(CI("z"), APPLY("minus", CI("y")))),
         "value depends on a state"},
        {"<!DOCTYPE model [\n<!ATTLIST variable units CDATA 'volt'>]>" PLAIN, "<!ATTLIST> is not"},
        {IN_CELL(MATH(APPLY("lt", CI("y") CN(2)))), "only equations"},
        {IN_MODEL(IMPORT("https://models.invalid/a.cellml", "")),
         "\"https://models.invalid/a.cellml\" is a URL"},
        {IN_MODEL(IMPORT("//models.invalid/a.cellml", "")), "is a URL"},
        {"<!DOCTYPE model [<!ENTITY e SYSTEM 'part.xml'>]>" IN_MODEL("&e;"),
         "the external entity \"part.xml\" is not read"},
    };
    check_refused(refusals, FLM_LENGTH(refusals), FLM_ERROR_UNSUPPORTED);

    const char *loop = IN_CELL(VARIABLE("x", "metre") EQUATION(CI("x"), APPLY("cos", CI("x")))
                                   VALUE("z", "metre", "0") EQUATION(RATE("z"), CI("x")));
    assert_int_not_equal(test_load_text(loop, NULL), FLM_OK);
    assert_contains(flm_last_error(), "implicit equations");
}

TEST(a_fault_in_an_imported_file_has_its_place) {
    test_write("middle.xml", MODEL("1.1", IMPORT("inner.xml", TAKE("cell", "cell"))));
    const char *outer = MODEL("1.1", IMPORT("middle.xml", TAKE("cell", "cell")));
    test_write("inner.xml", MODEL("1.1", CELL("\n\n" EQUATION(RATE("y"), CI("k")))));
    assert_fails(test_load_text(outer, NULL), FLM_ERROR_INPUT, "inner.xml:3: the component");
    test_write("inner.xml", MODEL("1.1", "\n" IMPORT("middle.xml", "")));
    assert_fails(test_load_text(outer, NULL), FLM_ERROR_INPUT, "inner.xml:2: the imports form a");
}

TEST(sizes_are_limited) {
    const char *entities = "<!ENTITY e0 'ha'>", *attributes = "";
    for (int i = 0; i < 65; i++) attributes = test_format("%s a%d=''", attributes, i);
    for (int i = 1; i < 12; i++)
        entities = test_format("%s<!ENTITY e%d '%s'>", entities, i,
                               test_repeat(test_format("&e%d;", i - 1), 10));
    const refusal refusals[] = {
        {test_format("<!DOCTYPE model [%s]>" NOTED("\n&e11;"), entities), "entities expand"},
        {test_format(NOTED("\n<a xmlns='%s'/>"), test_repeat("u", 256)), "over 255 bytes"},
        {test_format(IN_CELL(MATH(CI("%s"))), test_repeat("x", 256)), "over 255 bytes"},
        {test_format(IN_MODEL(IMPORT("%s", "")), test_repeat("x", 5000)), "over 4096 bytes"},
        {test_format(IN_MODEL("<group%s/>"), attributes), "more than 64 attributes"},
        {test_format(NOTED("\n%s"), test_repeat("<a>", 300)), "nested more than 256 deep"},
        {test_format(NOTED("\n%s"), test_repeat("<a/>", 1000000)), "more than 1000000 elements"},
        {test_format(IN_CELL(VARIABLE("%s", "metre")), test_repeat("x", 256)), "over 255 bytes"},
    };
    check_refused(refusals, FLM_LENGTH(refusals), FLM_ERROR_LIMIT);

    const char *path = test_write("large.cellml", PLAIN);
    assert_int_equal(truncate(path, 17 << 20), 0);
    flm_model *model;
    assert_fails(flm_model_load(path, NULL, &model), FLM_ERROR_LIMIT, "large.cellml");
}

#define BOTH "<encapsulation>" WITHIN("cell", WITHIN("a", "") WITHIN("b", "")) "</encapsulation>"
#define TWO_COPIES IMPORT("%d.xml", TAKE("a", "cell") TAKE("b", "cell")) COMPONENT("cell", "") BOTH

/* Each file encapsulates two copies of the next, so the model doubles with each. */
static flm_status load_doubling_chain(int length) {
    test_write(test_format("%d.xml", length), PLAIN);
    for (int i = 0; i < length; i++)
        test_write(test_format("%d.xml", i), test_format(MODEL("2.0", TWO_COPIES), i + 1));
    return test_load_text(MODEL("2.0", IMPORT("0.xml", TAKE("cell", "cell"))), NULL);
}

TEST(imports_are_limited) {
    assert_fails(load_doubling_chain(32), FLM_ERROR_LIMIT, "imports are nested more than 32 deep");
    assert_fails(load_doubling_chain(30), FLM_ERROR_LIMIT, "more than 100000 components");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_in_any_way_a_file_gives_the_same_model),
        cmocka_unit_test(bad_files_are_refused_with_the_line),
        cmocka_unit_test(what_is_not_supported_is_refused_by_name),
        cmocka_unit_test(a_fault_in_an_imported_file_has_its_place),
        cmocka_unit_test(sizes_are_limited),
        cmocka_unit_test(imports_are_limited),
    };
    return test_run(tests);
}
