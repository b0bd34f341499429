/* The text around every view's table. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "analyse/exceptions.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/views.h"

enum { MOST_RUNS_SHOWN = 3 };

static void print_run(const struct profile *profile, const struct run *run, const struct terminal *terminal) {
    if (run->command)
        terminal_line(terminal, STYLE_BOLD, "Command: ", "%s", profile_text(profile, run->command));

    CLEANUP_FREE char *facts = NULL;
    time_t seconds = run->start_time / SECOND;
    struct tm calendar;
    char date[64];
    if (seconds && localtime_r(&seconds, &calendar) && strftime(date, sizeof date, "%F %T %Z", &calendar))
        list_add(&facts, "%s", date);
    if (run->collector)
        list_add(&facts, "tacho %s%s%s", profile_text(profile, run->version), run->version ? " " : "",
                 profile_text(profile, run->collector));
    if (run->sampler)
        list_add(&facts, "%s sampler", profile_text(profile, run->sampler));
    if (run->interval)
        list_add(&facts, "every %.3g ms of CPU time", (double)run->interval / MILLISECOND);
    if (run->ending == RUN_EXITED)
        list_add(&facts, "exit status %" PRIu32, run->status);
    if (run->ending == RUN_KILLED)
        list_add(&facts, "killed by signal %" PRIu32, run->status);
    if (facts)
        terminal_line(terminal, STYLE_BOLD, "Run:     ", "%s", facts);

    if (run->host || run->cpu)
        terminal_line(terminal, STYLE_BOLD, "Machine: ", "%s%s%s", profile_text(profile, run->host),
                      run->host && run->cpu ? ", " : "", profile_text(profile, run->cpu));
}

char *describe_totals(const struct report *report) {
    const struct profile *profile = report->profile;
    CLEANUP_FREE char *costs = NULL;
    for (event_id id = 0; id < profile->events.count; id++) {
        const struct event *event = &profile->events.items[id];
        if (id && id != report->event &&
            (rates_cover(report, profile_text(profile, event->name)) || is_fpe_event(profile, id)))
            continue;
        CLEANUP_FREE char *total = format_cost(profile, id, report->flat.totals[id]);
        if (id == report->event && event->description && !report->sampling.recorded)
            list_add(&costs, "%s %s (%s)", total, profile_text(profile, event->name),
                     profile_text(profile, event->description));
        else
            list_add(&costs, "%s %s", total, profile_text(profile, event->name));
    }
    uint64_t threads = 0;
    uint64_t processes = 0;
    for (size_t id = 1; id < profile->threads.count; id++)
        threads += profile->threads.items[id].count ?: 1;
    for (size_t id = 1; id < profile->processes.count; id++)
        processes += profile->processes.items[id].count ?: 1;
    const char *totals = costs ?: "no events";
    if (processes > 1)
        return must_asprintf("%s in %" PRIu64 " thread%s of %" PRIu64 " processes", totals, threads, plural(threads),
                             processes);
    return threads > 1 ? must_asprintf("%s in %" PRIu64 " threads", totals, threads) : must_strdup(totals);
}

static void print_parts(const struct profile *profile, const struct terminal *terminal) {
    enum { MOST_PARTS_SHOWN = 12 };
    size_t parts = profile->parts.count - 1;
    if (parts < profile->runs.count)
        return;
    CLEANUP_FREE char *list = NULL;
    for (size_t id = 1; id <= parts && id <= MOST_PARTS_SHOWN; id++) {
        const struct part *part = &profile->parts.items[id];
        if (part->label)
            list_add(&list, "%" PRIu32 " (%s)", part->number, profile_text(profile, part->label));
        else
            list_add(&list, "%" PRIu32, part->number);
    }
    if (parts > MOST_PARTS_SHOWN)
        list_add(&list, "and %zu more", parts - MOST_PARTS_SHOWN);
    terminal_line(terminal, STYLE_BOLD, "Parts:   ", "%s", list);
}

void print_run_facts(const struct report *report, const struct terminal *terminal) {
    const struct profile *profile = report->profile;
    size_t runs = profile->runs.count - 1;
    for (size_t id = 1; id <= runs && id <= MOST_RUNS_SHOWN; id++)
        print_run(profile, &profile->runs.items[id], terminal);
    if (runs > MOST_RUNS_SHOWN)
        terminal_line(terminal, STYLE_BOLD, "Runs:    ", "these and %zu more", runs - MOST_RUNS_SHOWN);
    print_parts(profile, terminal);
    CLEANUP_FREE char *totals = describe_totals(report);
    terminal_line(terminal, STYLE_BOLD, "Total:   ", "%s", totals);
    CLEANUP_FREE char *share = format_percent(report->flat.wholes[report->event], report->unfiltered_whole);
    if (report->filters && report->unfiltered_whole)
        terminal_line(terminal, STYLE_BOLD, "Filter:  ", "%s keeps %s of all %s", report->filters, share,
                      profile_text(profile, profile->events.items[report->event].name));
    print_simulation_facts(report, terminal);
    print_exception_facts(profile, terminal);
    print_sampling_facts(report, terminal);
    array_for_each (warning, &report->warnings)
        terminal_line(terminal, STYLE_WARNING, "Warning: ", "%s", *warning);
    fputc('\n', terminal->stream);
}

bool print_header(const struct report *report, const struct terminal *terminal) {
    print_run_facts(report, terminal);
    return !explain_if_empty(report, terminal);
}

static void print_left_out(const struct terminal *terminal, size_t rows, size_t limit, const char *what) {
    if (rows <= limit)
        return;
    CLEANUP_FREE char *count = format_count((int64_t)(rows - limit));
    fprintf(terminal->stream, "\n%s more %s%s: --limit 0 shows all.\n", count, what, plural(rows - limit));
}

void print_footer(const struct report *report, struct row_count count, const char *what,
                  const struct terminal *terminal) {
    print_left_out(terminal, count.above_threshold, report->limit, what);
    CLEANUP_FREE char *below = format_count((int64_t)count.below_threshold);
    if (count.below_threshold)
        fprintf(terminal->stream, "\n%s more %s%s below %g%%: --threshold 0 shows all.\n", below, what,
                plural(count.below_threshold), report->threshold);
}

char *cost_title(const struct report *report, const char *kind) {
    const struct profile *profile = report->profile;
    CLEANUP_FREE char *title =
        must_asprintf("%s %s", kind, profile_text(profile, profile->events.items[report->event].name));
    return text_printable(title);
}
