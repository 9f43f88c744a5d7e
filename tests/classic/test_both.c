/* Five functions have the same name in both libraries. The build links this in both orders. */
#include "tests/support/suite.h"

const char *backend_user(int status), *classic_user(int status), *unversioned_user(int status);

START_TEST(each_user_reaches_the_library_that_it_was_linked_with) {
    ck_assert_str_eq(backend_user(2), "HIPDNN_STATUS_BAD_PARAM");
    ck_assert_str_eq(classic_user(2), "HIPDNN_STATUS_ALLOC_FAILED");
}

/* As one that was built against AMD's libraries. */
START_TEST(a_user_without_versions_reaches_the_first) {
    ck_assert_str_eq(unversioned_user(2),
                     IS_BACKEND_FIRST ? "HIPDNN_STATUS_BAD_PARAM" : "HIPDNN_STATUS_ALLOC_FAILED");
}

Suite *test_suite(void) {
    Suite *suite = suite_create("both");
    TCase *tests = tcase_create("both");
    tcase_add_test(tests, each_user_reaches_the_library_that_it_was_linked_with);
    tcase_add_test(tests, a_user_without_versions_reaches_the_first);
    suite_add_tcase(suite, tests);
    return suite;
}
