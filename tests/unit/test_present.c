#include <jansson.h>
#include <pty.h>

#include "base/text.h"
#include "present/numbers.h"
#include "present/report.h"
#include "render.h"

TEST(the_example_reads_as_it_should) {
    setenv("TZ", "UTC0", true);
    CLEANUP_PROFILE struct profile *profile = example_profile();
    assert_golden(render(profile, (struct request){.view = FLAT}), "flat.txt");
    assert_golden(render(profile, (struct request){.view = GRAPH}), "graph.txt");
    assert_golden(render(profile, (struct request){.view = FLAT, .json = true}), "flat.json");
    assert_golden(render(profile, (struct request){.view = GRAPH, .json = true}), "graph.json");
    assert_golden(summarise(profile, "-my run.tacho", false), "summary.txt");
}

TEST(a_quiet_summary_has_only_warnings) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    /* An analysis would follow this out of bounds. */
    profile->selves.items[0].location = UINT32_MAX;
    CLEANUP_FREE char *text = summarise(profile, "x", true);
    assert_string_equal(text, "tacho: warning: child 42 lives on\n");
}

TEST(limits_and_choices_narrow_the_text) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    add_costly_function(profile, "grid::operator[](int)", 1);
    CLEANUP_FREE char *limited = render(profile, (struct request){.limit = 2});
    assert_contains(limited, "4 more functions");
    assert_null(strstr(limited, "_start"));
    CLEANUP_FREE char *helpers = render(profile, (struct request){.view = GRAPH, .function = "help*"});
    assert_contains(helpers, "helper [b.c:2]");
    assert_null(strstr(helpers, "fib"));
    CLEANUP_FREE char *subscript = render(profile, (struct request){.function = "grid::operator[]"});
    assert_contains(subscript, "grid::operator[](int)");

    CLEANUP_REPORT struct report report;
    report_init(&report, profile, 0);
    assert_fails_with(report_choose(&report, "fi"), "matches 'fi'");
}

TEST(tables_fit_and_keep_namesakes_apart) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    const char *name = "std::vector<関数, std::allocator<関数> >::_M_realloc_insert(iterator, 関数 const&, size_type)";
    add_costly_function(profile, name, 1234567890123);
    add_costly_function(profile, name, 1234567890123);
    for (size_t width = 44; width < 200; width++) {
        for (int view = FLAT; view <= GRAPH; view++) {
            CLEANUP_FREE char *text = render(profile, (struct request){.view = view, .width = width});
            assert_contains(text, " [0x700]");
            assert_contains(text, " [0x800]");
            for (char *rest = strstr(text, "\n\n"); rest;)
                assert_in_range(text_width(strsep(&rest, "\n")), 0, width);
        }
    }
}

TEST(long_names_keep_columns_aligned_off_a_terminal) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    CLEANUP_FREE char *name = must_asprintf("long%0300d", 1);
    add_costly_function(profile, name, 5);
    CLEANUP_FREE char *piped = render(profile, (struct request){0});
    CLEANUP_FREE char *at_end = must_asprintf("  %s\n", name);
    assert_contains(piped, at_end);
    assert_contains(piped, "Source    Object  Function\n");
    assert_contains(piped, "main.c:2  demo    fib\n");
    CLEANUP_FREE char *summary = summarise(profile, "x", false);
    assert_contains(summary, "0...0");
    for (char *rest = summary; rest;)
        assert_in_range(text_width(strsep(&rest, "\n")), 0, 120);
}

static void assert_only_printable_lines(char *text) {
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        CLEANUP_FREE char *printable = text_printable(line);
        assert_string_equal(line, printable);
    }
    free(text);
}

TEST(any_bytes_give_safe_text_and_valid_json) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        CLEANUP_PROFILE struct profile *profile = random_profile(seed, 80);
        profile_warn(profile, "\033]0;title\a\xff");
        profile->events.items[0].name = profile_string(profile, seed % 2 ? "cpu" : "\033[2J\xfe");
        profile->events.items[1].name = profile_string(profile, "wall");
        assert_only_printable_lines(summarise(profile, "\033\n.tacho", false));
        for (int view = FLAT; view <= USAGE; view++) {
            assert_only_printable_lines(
                render(profile, (struct request){.view = view, .bottom_up = seed % 3, .width = seed * 5}));
            CLEANUP_FREE char *text = render(profile, (struct request){.view = view, .json = true});
            json_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
            assert_true(json_array_size(json_object_get(parsed, "rows")) > 0);
            json_decref(parsed);
        }
    }
}

TEST(an_empty_profile_says_so) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    CLEANUP_FREE char *summary = summarise(profile, "x", false);
    assert_contains(summary, "holds no costs");
    for (int view = FLAT; view <= USAGE; view++) {
        CLEANUP_FREE char *text = render(profile, (struct request){.view = view});
        assert_contains(text, "holds no");
        CLEANUP_FREE char *json = render(profile, (struct request){.view = view, .json = true});
        assert_contains(json, "\"events\": [], \"totals\": {}, \"warnings\": []");
        assert_contains(json, ", \"rows\": [\n]}");
    }
}

TEST(costs_follow_their_unit_and_scale) {
    CLEANUP_PROFILE struct profile *profile = example_profile();
    event_id time = profile_add_event(profile, "cpu", "nanoseconds", NULL, 1);
    event_id hundredths = profile_add_event(profile, "share", "count", NULL, 100);
    const struct {
        event_id event;
        int64_t cost;
        const char *text;
    } cases[] = {
        {0, 999, "999"},
        {0, -1000, "-1,000"},
        {0, INT64_MAX, "9,223,372,036,854,775,807"},
        {0, ABSENT, "-"},
        {time, 1999999600000, "2,000.000 s"},
        {hundredths, -25, "-0.250"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        CLEANUP_FREE char *text = format_cost(profile, cases[i].event, cases[i].cost);
        assert_string_equal(text, cases[i].text);
    }
}

TEST(colour_needs_a_terminal_and_no_objection) {
    int master;
    int slave;
    assert_int_equal(openpty(&master, &slave, NULL, NULL, &(struct winsize){.ws_col = 93}), 0);
    CLEANUP_FCLOSE FILE *screen = fdopen(slave, "w");
    CLEANUP_FCLOSE FILE *file = tmpfile();
    setenv("TERM", "xterm", true);
    setenv("NO_COLOR", "", true);
    assert_true(terminal_of(screen).colour);
    assert_false(terminal_of(file).colour);
    setenv("NO_COLOR", "1", true);
    assert_false(terminal_of(screen).colour);
    assert_int_equal(terminal_of(screen).width, 93);
    close(master);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_reads_as_it_should),
        cmocka_unit_test(a_quiet_summary_has_only_warnings),
        cmocka_unit_test(limits_and_choices_narrow_the_text),
        cmocka_unit_test(tables_fit_and_keep_namesakes_apart),
        cmocka_unit_test(long_names_keep_columns_aligned_off_a_terminal),
        cmocka_unit_test(any_bytes_give_safe_text_and_valid_json),
        cmocka_unit_test(an_empty_profile_says_so),
        cmocka_unit_test(costs_follow_their_unit_and_scale),
        cmocka_unit_test(colour_needs_a_terminal_and_no_objection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
