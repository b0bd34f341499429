#include <math.h>

#include "analyse/groups.h"
#include "analyse/stacks.h"
#include "analyse/waits.h"
#include "formats/formats.h"
#include "present/report.h"
#include "profile/merge.h"
#include "profile/usage_names.h"
#include "recorded.h"
#include "render.h"

static void add_stackless(struct profile *profile, int64_t milliseconds) {
    add_time(profile, 1, STATE_KERNEL, add_stack(profile, "[kernel]:unknown"), milliseconds);
    profile->samples.items[profile->samples.count - 1].count = 0;
    profile->samples.items[profile->samples.count - 1].quality = STACK_MISSING;
}

/* For three seconds the main thread computes and reads, beside four idle helpers. A second process computes. */
static struct profile *reader_profile(void) {
    struct profile *profile = recorded_profile();
    thread_id reader = add_thread(profile, 1, "app");
    add_time(profile, reader, STATE_USER, add_stack(profile, "main solve"), 400);
    add_time(profile, reader, STATE_USER, add_stack(profile, "main solve libm.so.6:exp"), 200);
    add_time(profile, reader, STATE_USER, add_stack(profile, "main [jit]:compiled"), 2);
    add_time(profile, reader, STATE_KERNEL, add_stack(profile, "main load libc.so.6:fread libc.so.6:read"), 98);
    add_time(profile, reader, STATE_IO, add_stack(profile, "main load libc.so.6:fread libc.so.6:read"), 2250);
    add_stackless(profile, 50);
    for (int i = 0; i < 4; i++)
        add_time(profile, add_thread(profile, 1, "helper"), STATE_LOCK, add_stack(profile, "idle libc.so.6:sem_wait"),
                 3000);
    struct process child = profile->processes.items[1];
    child.pid = 105;
    add_time(profile, add_thread(profile, profile_add_process(profile, child), "child"), STATE_USER,
             add_stack(profile, "main solve"), 250);
    profile_add_usage(profile, 1, USAGE_CPU_WHILE_SAMPLING, MILLISECONDS(1004), "nanoseconds");
    profile_add_usage(profile, 1, "peak resident size", 3 << 20, "bytes");
    return profile;
}

TEST(every_view_of_a_recording_reads_as_it_should) {
    CLEANUP_PROFILE struct profile *profile = reader_profile();
    const struct request requests[] = {{.view = FLAT},
                                       {.view = GRAPH, .function = "solve"},
                                       {.view = TREE},
                                       {.view = TREE, .bottom_up = true},
                                       {.view = THREADS},
                                       {.view = OBJECTS},
                                       {.view = OBJECTS, .object = "libm"},
                                       {.view = USAGE}};
    for (int json = 0; json < 2; json++) {
        char *all = json ? must_strdup("") : summarise(profile, "app.tacho", false);
        for (size_t i = 0; i < LENGTH_OF(requests); i++) {
            struct request request = requests[i];
            request.json = json;
            CLEANUP_FREE char *text = render(profile, request);
            CLEANUP_FREE char *before = all;
            all = must_asprintf("%s%s", before, i ? strstr(text, json ? "\"warnings\"" : "\n\n") : text);
        }
        assert_golden(all, json ? "recorded-json.txt" : "recorded.txt");
    }
}

TEST(threads_and_objects_match_sums_over_samples) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        CLEANUP_PROFILE struct profile *profile = random_recording(seed, 200);
        enum grouping grouping = seed % 2 ? BY_THREAD : BY_OBJECT;
        CLEANUP_GROUPS struct groups groups;
        groups_init(&groups, profile, (struct group_request){.grouping = grouping});
        assert_int_equal(groups.rows.count, 3);
        array_for_each (group, &groups.rows) {
            int64_t cpu[CODE_OWNERS] = {0};
            int64_t wall = 0;
            for (size_t row = 0; row < profile->samples.count; row++) {
                const struct sample *sample = &profile->samples.items[row];
                object_id object = profile->functions.items[node_function(profile, sample->node)].object;
                if (group->id != (grouping == BY_THREAD ? sample->thread : object))
                    continue;
                char initial = *profile_text(profile, profile->objects.items[object].path);
                enum code_owner owner = initial == '/' ? CODE_EXECUTABLE : initial == 'l' ? CODE_SHARED : CODE_OTHER;
                cpu[sample->state == STATE_KERNEL ? CODE_KERNEL : owner] += cost_at(&profile->sample_costs, CPU, row);
                wall += cost_at(&profile->sample_costs, WALL, row);
            }
            assert_memory_equal(group->cpu, cpu, sizeof cpu);
            assert_int_equal(group->self[CPU], cpu[0] + cpu[1] + cpu[2] + cpu[3]);
            assert_int_equal(group->self[WALL], wall);
        }
    }
}

TEST(the_margin_covers_the_true_share_19_times_in_20) {
    random_seed(1);
    const int percents[] = {2, 20, 50, 97};
    for (size_t i = 0; i < LENGTH_OF(percents); i++) {
        int covered = 0;
        for (int trial = 0; trial < 2000; trial++) {
            int hits = 0;
            for (int sample = 0; sample < 200; sample++)
                hits += (int)random_below(100) < percents[i];
            covered += fabs(hits / 200.0 - percents[i] / 100.0) <= margin_of_error(hits, 200);
        }
        assert_in_range(covered, 1870, 1999);
    }
}

static void assert_summary_has(const struct profile *profile, const char *part, bool wanted) {
    CLEANUP_FREE char *summary = summarise(profile, "x", false);
    if ((strstr(summary, part) != NULL) != wanted)
        fail_msg("\"%s\" should%s be in:\n%s", part, wanted ? "" : " not", summary);
}

TEST(idle_helpers_do_not_make_a_busy_program_a_waiting_one) {
    CLEANUP_PROFILE struct profile *profile = reader_profile();
    assert_summary_has(profile, "spent waiting", true);
    add_time(profile, 2, STATE_USER, add_stack(profile, "idle"), 2500);
    assert_summary_has(profile, "spent waiting", false);
}

TEST(a_sleeping_process_is_not_idle_but_its_shell_is) {
    CLEANUP_PROFILE struct profile *profile = recorded_profile();
    thread_id threads[3];
    for (size_t i = 0; i < LENGTH_OF(threads); i++)
        threads[i] = add_thread(profile, profile_add_process(profile, profile->processes.items[1]), "app");
    add_time(profile, threads[0], STATE_OTHER_WAIT, add_stack(profile, "shell"), 3000);
    add_time(profile, threads[1], STATE_USER, add_stack(profile, "solve"), 800);
    add_time(profile, threads[1], STATE_RUN_QUEUE, add_stack(profile, "solve"), 120);
    add_time(profile, threads[1], STATE_RUN_QUEUE, add_stack(profile, "load"), 80);
    add_time(profile, threads[2], STATE_SLEEP, add_stack(profile, "nap"), 2000);
    struct sampling sampling = sampling_of(profile, CPU);
    CLEANUP_WAITS struct waits waits;
    waits_init(&waits, profile, &sampling, NULL);
    const int milliseconds[] = {2000, 200, 3000};
    assert_int_equal(waits.rows.count, LENGTH_OF(milliseconds));
    for (size_t i = 0; i < LENGTH_OF(milliseconds); i++) {
        assert_int_equal(waits.rows.items[i].longest, MILLISECONDS(milliseconds[i]));
        assert_int_equal(waits.rows.items[i].idle, i == 2);
    }
}

TEST(a_wait_is_placed_in_the_program_even_when_it_is_static) {
    CLEANUP_PROFILE struct profile *profile = random_recording(0, 0);
    add_time(profile, 1, STATE_SLEEP, add_stack(profile, "main nap /opt/app:usleep /opt/app:__clock_nanosleep"), 900);
    add_time(profile, 2, STATE_POLL, add_stack(profile, "serve libnet.so:next_event libc.so.6:poll"), 800);
    add_time(profile, 3, STATE_LOCK, add_stack(profile, "libc.so.6:start_thread libgomp.so.1:barrier"), 700);
    assert_summary_has(profile, "sleep  nap > usleep ", true);
    assert_summary_has(profile, "poll   next_event > poll ", true);
    assert_summary_has(profile, "lock   barrier ", true);
}

TEST(each_doubt_comes_with_its_cause_and_not_before) {
    CLEANUP_PROFILE struct profile *profile = random_recording(0, 0);
    node_id node = add_stack(profile, "main");
    add_time(profile, 1, STATE_USER, node, 40);
    assert_summary_has(profile, "only 40 samples", true);
    add_time(profile, 1, STATE_USER, node, 860);
    assert_summary_has(profile, "warning", false);
    add_time(profile, 1, STATE_USER, node, 100);
    profile->samples.items[2].quality = STACK_CUT;
    assert_summary_has(profile, "10.0% of stacks are incomplete", true);
    profile->samples.items[2].quality = STACK_GUESSED;
    assert_summary_has(profile, "10.0% of stacks are inferred or guessed", true);
    profile_add_usage(profile, 1, USAGE_CPU_WHILE_SAMPLING, MILLISECONDS(2000), "nanoseconds");
    assert_summary_has(profile, "holds 1.000 s of CPU time, but the kernel counted 2.000 s", true);
    add_stackless(profile, 1000);
    assert_summary_has(profile, "the kernel counted", false);
    assert_summary_has(profile, "50.0% of CPU time has no stack", true);
}

TEST(an_empty_recording_says_why) {
    CLEANUP_PROFILE struct profile *profile = random_recording(0, 0);
    assert_summary_has(profile, "stopped before any sample", true);
    profile_add_usage(profile, 1, USAGE_CPU_WHILE_SAMPLING, 400000, "nanoseconds");
    assert_summary_has(profile, "ended too soon", true);
    add_time(profile, 1, STATE_SLEEP, add_stack(profile, "main"), 10);
    CLEANUP_FREE char *text = render(profile, (struct request){0});
    assert_contains(text, "-e wall shows where");
}

TEST(an_object_narrows_every_view) {
    CLEANUP_PROFILE struct profile *profile = reader_profile();
    for (int view = FLAT; view <= TREE; view++) {
        CLEANUP_FREE char *text = render(profile, (struct request){.view = view, .object = "libm.so"});
        assert_contains(text, " exp ");
        assert_null(strstr(text, "read "));
    }
    CLEANUP_FREE char *threads = render(profile, (struct request){.view = THREADS, .object = "libm*", .json = true});
    assert_contains(threads, "\"kernel\": 0, \"user\": 0, \"shared\": 200000000, \"other\": 0}\n]");
    CLEANUP_REPORT struct report report;
    report_init(&report, profile, CPU);
    assert_fails_with(report_choose_objects(&report, &(const char *){"lib"}, 1), "matches 'lib'");
}

TEST(summed_runs_add_times_and_keep_the_highest_peak) {
    CLEANUP_PROFILE struct profile *sum = reader_profile();
    CLEANUP_PROFILE struct profile *addend = reader_profile();
    assert_ok(profile_merge(sum, addend));
    CLEANUP_FREE char *usage = render(sum, (struct request){.view = USAGE});
    assert_contains(usage, "total is 2.008 s");
    assert_contains(usage, "3.0 MiB  peak resident size");
    assert_contains(usage, "4.500 s  waiting: I/O");
    sum->usages.count = 2;
    assert_int_equal(sampling_of(sum, CPU).kernel_total, ABSENT);
}

TEST(a_recording_exports_to_callgrind) {
    CLEANUP_PROFILE struct profile *profile = reader_profile();
    CLEANUP_FREE char *text = NULL;
    size_t size;
    CLEANUP_EXPORT_JOB struct export_job job = {.profile = profile, .stream = open_memstream(&text, &size)};
    array_push(&job.events, CPU);
    array_push(&job.events, WALL);
    assert_ok(format_find("callgrind")->write(&job));
    fclose(job.stream);
    assert_contains(text, " 7 850000000 850000000\n");
    assert_contains(text, "\ntotals: 1000000000 15250000000\n");
    assert_contains(text, "samples do not count calls");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_of_a_recording_reads_as_it_should),
        cmocka_unit_test(threads_and_objects_match_sums_over_samples),
        cmocka_unit_test(the_margin_covers_the_true_share_19_times_in_20),
        cmocka_unit_test(idle_helpers_do_not_make_a_busy_program_a_waiting_one),
        cmocka_unit_test(a_sleeping_process_is_not_idle_but_its_shell_is),
        cmocka_unit_test(a_wait_is_placed_in_the_program_even_when_it_is_static),
        cmocka_unit_test(each_doubt_comes_with_its_cause_and_not_before),
        cmocka_unit_test(an_empty_recording_says_why),
        cmocka_unit_test(an_object_narrows_every_view),
        cmocka_unit_test(summed_runs_add_times_and_keep_the_highest_peak),
        cmocka_unit_test(a_recording_exports_to_callgrind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
