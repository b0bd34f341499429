#include "formats/formats.h"
#include "support.h"

static struct error *export_to(const struct profile *profile, const char *path) {
    CLEANUP_FCLOSE FILE *stream = allocated(fopen(path, "w"));
    CLEANUP_EXPORT_JOB struct export_job job = {.profile = profile, .stream = stream};
    array_push(&job.events, 0);
    return format_find("callgrind")->write(&job);
}

/* What callgrind_annotate prints, with runs of spaces made one. It must have nothing to warn of. */
static char *annotate(const struct profile *profile, const char *options) {
    if (system("command -v callgrind_annotate >/dev/null") != 0) {
        print_message("callgrind_annotate is not installed\n");
        skip();
    }
    struct memory_file exported = memory_file_create("", 0);
    struct memory_file listing = memory_file_create("", 0);
    struct memory_file complaints = memory_file_create("", 0);
    assert_ok(export_to(profile, exported.path));
    CLEANUP_FREE char *command = must_asprintf(
        "cd \"$(mktemp -d)\" && for f in main.c a.c a.h b.c b.h; do seq 9 >$f; done && touch -t 200001010000 * && "
        "callgrind_annotate --threshold=100 --show-percs=no %s %s 2>%s | tr -s ' ' >%s; rm ./*.[ch] && rmdir \"$PWD\"",
        options, exported.path, complaints.path, listing.path);
    assert_int_equal(system(command), 0);
    CLEANUP_FREE char *warnings = file_contents(complaints.path, NULL);
    assert_string_equal(warnings, "");
    char *text = file_contents(listing.path, NULL);
    assert_null(strstr(text, "WARNING"));
    close(exported.fd);
    close(listing.fd);
    close(complaints.fd);
    return text;
}

TEST(self_costs_arrive_whole) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    CLEANUP_FREE char *text = annotate(profile, "--auto=yes");
    assert_contains(text, "2,000,000 PROGRAM TOTALS");
    assert_contains(text, "1,500,000 main.c:fib [/opt/demo]");
    assert_contains(text, "300,000 a.c:helper");
    assert_contains(text, "100,000 a.h:helper");
    assert_contains(text, "90,000 b.c:helper");
    assert_contains(text, " 9,900 main.c:main");
    assert_contains(text, "Auto-annotated source: a.h");
    assert_contains(text, "400,000 => a.c:helper (10x)");
    assert_contains(text, "written as one call each (1 in all)");
}

TEST(inclusive_costs_and_callers_arrive_whole) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    CLEANUP_FREE char *text = annotate(profile, "--inclusive=yes --tree=both --auto=yes");
    assert_contains(text, "2,000,000 * ???:_start");
    assert_contains(text, "1,999,900 * main.c:main");
    assert_contains(text, "1,500,000 * main.c:fib");
    assert_contains(text, "400,000 < main.c:main (10x)");
}

TEST(odd_names_stay_names) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    add_costly_function(profile, "(1) first", 11);
    add_costly_function(profile, "two\nlines", 22);
    add_costly_function(profile, " ", 33);
    add_costly_function(profile, "twin", 44);
    add_costly_function(profile, "twin", 55);
    add_costly_function(profile, "(3)", 66);
    CLEANUP_FREE char *text = annotate(profile, "--auto=no");
    assert_contains(text, "11 ???:(1) first");
    assert_contains(text, "22 ???:two\\x0alines");
    assert_contains(text, "33 ???:\\x20");
    assert_contains(text, "44 ???:twin [0xa00]");
    assert_contains(text, "55 ???:twin [0xb00]");
    assert_contains(text, "66 ???:(3)");
}

TEST(files_with_no_self_cost_draw_no_warning) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    profile->locations.items[profile->selves.items[7].location].file = profile_string(profile, "b.h");
    profile->self_costs.by_event[0].items[1] = 0;
    CLEANUP_FREE char *text = annotate(profile, "--inclusive=yes --auto=yes");
    assert_contains(text, "90,000 b.h:helper");
}

TEST(negative_costs_are_refused) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    add_costly_function(profile, "refund", -1);
    assert_fails_with(export_to(profile, "/dev/null"), "negative costs");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_costs_arrive_whole),    cmocka_unit_test(inclusive_costs_and_callers_arrive_whole),
        cmocka_unit_test(odd_names_stay_names),       cmocka_unit_test(files_with_no_self_cost_draw_no_warning),
        cmocka_unit_test(negative_costs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
