/* The reader of JSON text, against Jansson's own. */
#include "lib/graph/json_text.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static const char *const texts[] = {
    "{\"a\": [1, -20, 0, -0, 0.5, -1e-3, 2E+10, 1e308, 5e-324], \"b\": {\"a\": null, \"c\": [true, false]}}",
    " [\"\", \"\\\"\\\\\\/\\b\\f\\n\\r\\t\"]\r\n\t",
    "[\"\\u0041\\u00e9\\u20AC\\ud83d\\ude00\\udbff\\udfff\", \"\\u0100\"]",
    "[\"\x7f \xc2\x80 \xe0\xa0\x80 \xed\x9f\xbf \xef\xbf\xbf \xf0\x90\x80\x80 \xf4\x8f\xbf\xbf\"]",
    "[9223372036854775807, -9223372036854775808, 0.1000000014901161, [], {}, [[{}]]]",
    "{\"k\": 1, \"j\": 2, \"\\u006b\": 3}",
};

static void expect_agreement(const char *text, size_t size, size_t flags) {
    json_t *theirs = json_loadb(text, size, flags, NULL), *ours;
    hf_status status = hf_json_load(text, size, flags, &ours);
    /* Jansson overlooks a NUL that follows a number or a word. */
    bool is_valid = theirs && !memchr(text, '\0', size);
    if (is_valid ? status != HF_OK || !json_equal(ours, theirs) : status != HF_BAD_PARAM || ours)
        ck_abort_msg("%.*s gives %d: %s", (int)size, text, status, hf_error_message());
    json_decref(theirs);
    json_decref(ours);
}

START_TEST(agrees_on_each_cut_and_each_changed_byte) {
    size_t size = strlen(texts[_i]);
    json_t *whole;
    assert_ok(hf_json_load(texts[_i], size, 0, &whole));
    json_decref(whole);
    for (size_t at = 0; at < size; at++) {
        expect_agreement(texts[_i], at, 0);
        char *changed = strdup(texts[_i]);
        for (int byte = 0; byte < 256; byte++) {
            changed[at] = (char)byte;
            expect_agreement(changed, size, at % 2 ? JSON_REJECT_DUPLICATES : 0);
        }
        free(changed);
    }
}
END_TEST

START_TEST(agrees_on_deep_nesting) {
    static const size_t depths[] = {2048, 2049, 1 << 20};
    char *text = malloc(2 * depths[_i]);
    memset(text, '[', depths[_i]);
    memset(text + depths[_i], ']', depths[_i]);
    expect_agreement(text, 2 * depths[_i], 0);
    free(text);
}
END_TEST

static const char *const complaints[][2] = {
    {"[1,\n\"\xc3\xa9\" 2]", "line 2, column 5: ',' or ']' is expected at \"2]\""},
    {"{\"a\": \"b", "line 1, column 9: unfinished string at the end"},
    {"[\"\\ud83d\"]", "column 3: invalid escape"},
    {"[1e999]", "column 2: too big real number"},
};

START_TEST(names_the_place_and_the_problem) {
    json_t *json;
    assert_fails(hf_json_load(complaints[_i][0], strlen(complaints[_i][0]), 0, &json), HF_BAD_PARAM,
                 complaints[_i][1]);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("json_text");
    TCase *tests = tcase_create("reading");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, agrees_on_each_cut_and_each_changed_byte, 0, HF_COUNT(texts));
    tcase_add_loop_test(tests, agrees_on_deep_nesting, 0, 3);
    tcase_add_loop_test(tests, names_the_place_and_the_problem, 0, HF_COUNT(complaints));
    suite_add_tcase(suite, tests);
    return suite;
}
