/* Saying how far a recorded profile can be trusted, and why one is empty. */
#include <inttypes.h>

#include "analyse/exceptions.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/views.h"

enum {
    FEW_SAMPLES = 100,
    /* The percentages past which a flaw gets a warning. */
    INCOMPLETE_PERCENT = 2,
    UNCERTAIN_PERCENT = 5,
    STACKLESS_PERCENT = 10,
    GAP_PERCENT = 5,
    /* Less than this is what starting and ending a few threads leaves unsampled. */
    SLIGHT_TIME = 30 * MILLISECOND,
};

static bool passes_percent(int64_t part, int64_t whole, int percent) {
    return 100 * (double)part > percent * (double)whole;
}

bool report_has_margins(const struct report *report) {
    return report->sampling.samples > 0 && report->event != report->sampling.wall &&
           !is_fpe_event(report->profile, report->event);
}

double report_margin(const struct report *report, int64_t samples) {
    const struct sampling *sampling = &report->sampling;
    int64_t total = report->flat.totals[report->event];
    double sampled_share = report->event == sampling->cpu && total ? (double)sampling->sampled_cpu / (double)total : 1;
    return 100 * sampled_share * margin_of_error(samples, sampling->samples);
}

static void print_samples(const struct report *report, const struct terminal *terminal) {
    const struct sampling *sampling = &report->sampling;
    CLEANUP_FREE char *facts = format_count(sampling->samples);
    if (cost_or_zero(sampling->lost)) {
        CLEANUP_FREE char *lost = format_count(sampling->lost);
        list_add(&facts, "and %s lost", lost);
    }
    if (report_has_margins(report))
        list_add(&facts, "so shares are within ±%.1f points (95%% confidence)",
                 report_margin(report, sampling->samples / 2));
    terminal_line(terminal, STYLE_BOLD, "Samples: ", "%s", facts);
}

static void print_stacks(const struct sampling *sampling, const struct terminal *terminal) {
    static const char *const qualities[] = {"complete", "inferred", "guessed", "cut", "missing"};
    CLEANUP_FREE char *facts = NULL;
    for (size_t quality = 0; quality < LENGTH_OF(qualities); quality++) {
        int64_t samples = sampling->by_quality[quality];
        CLEANUP_FREE char *count = format_count(samples);
        CLEANUP_FREE char *percent = format_percent(samples, sampling->samples);
        if (samples == sampling->samples)
            list_add(&facts, "all %s", qualities[quality]);
        else if (samples)
            list_add(&facts, "%s %s (%s)", count, qualities[quality], percent);
    }
    terminal_line(terminal, STYLE_BOLD, "Stacks:  ", "%s", facts);
}

static void print_cpu_time(const struct report *report, const struct terminal *terminal) {
    const struct sampling *sampling = &report->sampling;
    CLEANUP_FREE char *sampled = format_seconds(sampling->sampled_cpu);
    CLEANUP_FREE char *stackless = format_seconds(sampling->stackless_cpu);
    CLEANUP_FREE char *kernel_total = format_seconds(sampling->kernel_total);
    CLEANUP_FREE char *facts = must_asprintf("%s sampled", sampled);
    if (sampling->stackless_cpu)
        list_add(&facts, "%s more with no stack", stackless);
    if (report->filters)
        terminal_line(terminal, STYLE_BOLD, "CPU:     ", "%s", facts);
    else
        terminal_line(terminal, STYLE_BOLD, "CPU:     ", "%s; the kernel's own total is %s", facts,
                      sampling->kernel_total == ABSENT ? "not known" : kernel_total);
}

static void print_own_time(const struct sampling *sampling, const struct terminal *terminal) {
    CLEANUP_FREE char *seconds = format_seconds(sampling->own_cpu);
    CLEANUP_FREE char *share = format_percent(sampling->own_cpu, sampling->sampled_cpu + sampling->stackless_cpu);
    terminal_line(terminal, STYLE_BOLD,
                  "Engine:  ", "%s of CPU time (%s) was tacho's own, and is charged to no function", seconds, share);
}

void print_sampling_facts(const struct report *report, const struct terminal *terminal) {
    if (!report->sampling.recorded || report->profile->self_costs.by_event[report->event].count)
        return;
    print_samples(report, terminal);
    if (report->sampling.samples)
        print_stacks(&report->sampling, terminal);
    print_cpu_time(report, terminal);
    if (report->sampling.own_cpu)
        print_own_time(&report->sampling, terminal);
}

static void doubt_stacks(struct report *report) {
    const struct sampling *sampling = &report->sampling;
    int64_t incomplete = sampling->by_quality[STACK_CUT] + sampling->by_quality[STACK_MISSING];
    int64_t uncertain = sampling->by_quality[STACK_INFERRED] + sampling->by_quality[STACK_GUESSED];
    CLEANUP_FREE char *incomplete_share = format_percent(incomplete, sampling->samples);
    CLEANUP_FREE char *uncertain_share = format_percent(uncertain, sampling->samples);
    if (passes_percent(incomplete, sampling->samples, INCOMPLETE_PERCENT))
        array_push(&report->warnings,
                   must_asprintf("%s of stacks are incomplete, so outer functions have too little inclusive cost",
                                 incomplete_share));
    if (passes_percent(uncertain, sampling->samples, UNCERTAIN_PERCENT))
        array_push(&report->warnings,
                   must_asprintf("%s of stacks are inferred or guessed, so their outer callers may be wrong",
                                 uncertain_share));
}

static void doubt_cpu_time(struct report *report) {
    const struct sampling *sampling = &report->sampling;
    int64_t cpu = sampling->sampled_cpu + sampling->stackless_cpu;
    if (sampling->stackless_cpu > SLIGHT_TIME && passes_percent(sampling->stackless_cpu, cpu, STACKLESS_PERCENT)) {
        CLEANUP_FREE char *share = format_percent(sampling->stackless_cpu, cpu);
        bool in_kernel = sampling->stackless_kernel_cpu > sampling->stackless_cpu / 2;
        array_push(&report->warnings,
                   must_asprintf("%s of CPU time has no stack, so no function is charged with it%s", share,
                                 in_kernel ? "; --sampler ptrace finds who called the kernel" : ""));
    }
    if (sampling->kernel_total == ABSENT || cpu < 0)
        return;
    int64_t gap = llabs(sampling->kernel_total - cpu);
    if (gap > SLIGHT_TIME && passes_percent(gap, sampling->kernel_total, GAP_PERCENT)) {
        CLEANUP_FREE char *here = format_seconds(cpu);
        CLEANUP_FREE char *kernel_total = format_seconds(sampling->kernel_total);
        array_push(&report->warnings,
                   must_asprintf("the profile holds %s of CPU time, but the kernel counted %s", here, kernel_total));
    }
}

void add_sampling_doubts(struct report *report) {
    int64_t samples = report->sampling.samples;
    if (report_has_margins(report) && samples < FEW_SAMPLES)
        array_push(&report->warnings,
                   must_asprintf("only %" PRId64 " sample%s, so shares are rough: run longer, or use tacho count",
                                 samples, plural(samples)));
    doubt_stacks(report);
    doubt_cpu_time(report);
}

static const char *why_empty(const struct report *report) {
    const struct profile *profile = report->profile;
    const struct sampling *sampling = &report->sampling;
    const struct run *run = &profile->runs.items[profile->runs.count - 1];
    if (is_fpe_event(profile, report->event))
        return "none was counted";
    if (report->event != sampling->cpu && report->event != sampling->wall)
        return "it did not occur often enough to be sampled";
    if (report->flat.totals[sampling->wall])
        return "the program was only seen waiting; -e wall shows where";
    if (report->filters)
        return "the filters leave none";
    if (sampling->kernel_total == ABSENT)
        return "the recording stopped before any sample was written";
    if (sampling->kernel_total == 0)
        return "the program did not run while sampling was on";
    if (sampling->kernel_total / 4 < run->interval)
        return "the program ended too soon to be sampled; tacho count measures a run of any length";
    return "the program ran, but no sample of it arrived";
}

bool explain_if_empty(const struct report *report, const struct terminal *terminal) {
    const struct profile *profile = report->profile;
    if (report->sampling.recorded && !report->flat.wholes[report->event]) {
        terminal_line(terminal, STYLE_PLAIN, "", "The profile holds no %s samples: %s.",
                      profile_text(profile, profile->events.items[report->event].name), why_empty(report));
        return !report->sampling.has_counted_calls;
    }
    if (report->flat.rows.count && profile->events.count)
        return false;
    fputs("The profile holds no costs.\n", terminal->stream);
    return true;
}
