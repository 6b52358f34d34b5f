#include "tests/cellml/published.h"

#include "tests/support/support.h"

const test_published_model test_published[] = {
    {"hodgkin_huxley_1952", false, NULL},
    {"hodgkin_huxley_1952_mixed_units", false, NULL},
    {"noble_1962", false, NULL},
    {"beeler_reuter_1977", true, NULL},
    {"luo_rudy_1991", true, NULL},
    {"courtemanche_1998", true, "courtemanche1998"},
    {"bondarenko_2004_apex", true, NULL},
    {"ten_tusscher_2006_epi", true, "tentusscher2006-epi"},
    {"ten_tusscher_2006_m", true, "tentusscher2006-m"},
    {"ten_tusscher_2006_endo", true, "tentusscher2006-endo"},
    {"stewart_2009_purkinje", false, NULL},
    {"ohara_rudy_2011_epi", true, NULL},
    {"paci_2013_ventricular", false, NULL},
    {"ohara_rudy_cipa_2017", true, NULL},
    {"fabbri_2017_san", false, NULL},
    {"tor_ord_2019_endo", true, "torord2019"},
    {NULL, false, NULL},
};

const char *test_published_path(const char *name) {
    return test_data(test_format("cellml/%s.cellml", name));
}

const char *test_published_results(const char *name) {
    const char *results =
        test_json(test_read(test_data("cellml/expected.json")), test_format("models|%s", name));
    assert_non_null(results);
    return results;
}
