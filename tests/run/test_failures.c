/* Bad input and failed runs: the message, the exit status, and that earlier results survive. */
#include "tests/run/runs.h"

#include <sys/resource.h>
#include <sys/stat.h>

static const char *earlier_summary, *earlier_times;

static void make_earlier_results(void) {
    if (earlier_summary) return;
    assert_exits(test_run_case(test_sheet_case(), "out", "--set", "time.end=2"), 0, "");
    earlier_summary = test_read(test_result("out", "summary.json"));
    earlier_times = test_read(test_result("out", "activation.dat"));
}

static void check_earlier_results(void) {
    assert_string_equal(test_read(test_result("out", "summary.json")), earlier_summary);
    assert_string_equal(test_read(test_result("out", "activation.dat")), earlier_times);
}

TEST(bad_input_is_named_and_touches_nothing) {
    make_earlier_results();
    test_write("short.pts", "3\n0 0 0\n1000 0 0\n");
    test_write("short.elem", "1\nTr 0 1 2 1\n");
    test_write("odd.pts", "3\n0 0 0\n1000 0 0\n0 1000 0\n");
    test_write("odd.elem", "1\nTr 0 1 7 1\n");
    test_write("bad.vtx", "1\nintra\n999\n");
    static const char *const cases[][3] = {
        {"--set", "mesh={file: missing.pts}", "missing.pts: cannot read"},
        {"--set", "mesh={file: short.pts}", "short.pts:"},
        {"--set", "mesh={file: odd.pts}", "odd.elem:2"},
        {"--set", "time.stepp=1", "the nearest is 'step'"},
        {"--set", "stimuli.0.box=[[9, 9, 9], [10, 10, 10]]", "sheet.yaml:8: stimuli.0"},
        {"--set", "stimuli.0.set=xmn", "the nearest is 'xmin'"},
        {"--set", "stimuli.0.file=bad.vtx", "bad.vtx:3"},
        {"--set", "stimuli.0.layer=[0, 0.5]", "--set stimuli.0.layer"},
        {"--set", "tissue.0.cell_model=mitchell", "mitchell-schaeffer"},
        {"--set", "tissue.0.cell_model=none.cellml", "none.cellml"},
        {"--set", "tissue.0.parameters.tau_clos=1", "tau_close"},
        {"--set", "tissue.0.initial.tau_close=1", "tau_close"},
        {"--set", "tissue.0.scale.tau_in={field: slow}", "slow"},
        {"--set", "fibres={field: fibers}", "fibers"},
        {"--set", "output={every: 1, states: Cai}", "Cai"},
        {"--set", "output.probes.lost=[40, 0, 0]", "probe"},
        {"--restart", "nowhere", "no checkpoint"},
        {"--precision", "half", "unknown precision"},
        {"--device", "tpu", "tpu"},
        {"--treads", "2", "the nearest is '--threads'"},
        {"second.yaml", "third.yaml", "one case file"}};
    for (int i = 0; i < FLM_LENGTH(cases); i++)
        assert_exits(test_run_case(test_sheet_case(), "out", cases[i][0], cases[i][1]), 2,
                     cases[i][2]);
    assert_exits(test_command("fulmen", "run", test_path("none.yaml")), 2,
                 "none.yaml: cannot read");
    assert_false(test_has_result("out", "unfinished"));
    check_earlier_results();
}

TEST(a_missing_gpu_or_compiler_is_an_error) {
    make_earlier_results();
    assert_exits(test_run_case(test_sheet_case(), "out", "--device", "cuda:63"), 1, "cuda");
    assert_exits(test_command("env", "FULMEN_CC=/no/such/cc",
                              test_format("FULMEN_CACHE=%s", test_path("empty cache")),
                              test_program("fulmen"), "run", test_sheet_case(), "--device", "cpu",
                              "--out", test_path("out")),
                 1, "/no/such/cc");
    check_earlier_results();
}

TEST(an_output_folder_that_cannot_be_made_is_an_error) {
    test_write("file", "");
    assert_exits(test_run_case(test_sheet_case(), "file/out", NULL), 1, "cannot make the folder");
}

TEST(a_nan_stops_the_run_and_the_output_so_far_is_readable) {
    make_earlier_results();
    const test_outcome outcome =
        test_run_case(test_sheet_case(), "out", "--set", "output.every=1", "--set",
                      "stimuli.1={set: xmax, start: 3.5, duration: 1, amplitude: 1e30}");
    assert_exits(outcome, 1, "not finite");
    assert_contains(outcome.err, "node");
    check_earlier_results();
    assert_contains(test_read(test_result("out", "unfinished/voltage.xdmf")), "V-000003.bin");
    assert_contains(test_read(test_result("out", "unfinished/probes.csv")), "\n3.4,");
    assert_contains(test_read(test_result("out", "unfinished/summary.json")), "\"failed\"");
    assert_contains(test_read(test_result("out", "unfinished/report.html")), "did not finish");
    assert_true(test_summary("out/unfinished", "probes|near|activation_ms") > 0);
}

static test_outcome run_with_room(rlim_t bytes, const char *assignment) {
    const char *sheet = test_sheet_case();
    struct rlimit old, limit;
    getrlimit(RLIMIT_FSIZE, &old);
    limit = (struct rlimit){bytes, old.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    const test_outcome outcome =
        test_run_case(sheet, "out", "--set", "output.sample_every=0.05", "--set", assignment);
    setrlimit(RLIMIT_FSIZE, &old);
    return outcome;
}

TEST(a_full_disk_is_an_error_that_leaves_the_last_checkpoint_whole) {
    make_earlier_results();
    assert_exits(test_run_case(test_sheet_case(), "roomy", "--set", "output.sample_every=0.05",
                               "--set", "checkpoint={}"),
                 0, "");
    /* A checkpoint grows with its traces, so that only the later ones do not fit. */
    struct stat about;
    assert_int_equal(stat(test_result("roomy", "checkpoint.flm"), &about), 0);
    assert_exits(run_with_room(about.st_size - 2000, "checkpoint.every=2"), 1,
                 "checkpoint.flm: cannot write the file");
    check_earlier_results();
    assert_exits(test_run_case(test_sheet_case(), "resumed", "--set", "output.sample_every=0.05",
                               "--restart", test_path("out")),
                 0, "restart: from");
    assert_string_equal(test_read(test_result("resumed", "probes.csv")),
                        test_read(test_result("roomy", "probes.csv")));

    assert_exits(run_with_room(3500, "output.every=0.5"), 1, "voltage.xdmf: cannot write the file");
    assert_true(test_has_result("out", "unfinished-earlier/checkpoint.flm"));
    assert_exits(run_with_room(3500, "title=full"), 1, "cannot write the file");
    check_earlier_results();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_input_is_named_and_touches_nothing),
        cmocka_unit_test(a_missing_gpu_or_compiler_is_an_error),
        cmocka_unit_test(an_output_folder_that_cannot_be_made_is_an_error),
        cmocka_unit_test(a_nan_stops_the_run_and_the_output_so_far_is_readable),
        cmocka_unit_test(a_full_disk_is_an_error_that_leaves_the_last_checkpoint_whole)};
    return test_run(tests);
}
