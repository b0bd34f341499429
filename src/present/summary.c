#include "present/summary.h"

#include <string.h>

#include "analyse/exceptions.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/numbers.h"
#include "present/views.h"

enum { SUMMARY_FUNCTIONS = 10, SUMMARY_WAITS = 5, REDIRECTED_WIDTH = 120 };

static void print_warning(const struct terminal *terminal, const char *text) {
    terminal_line(terminal, STYLE_WARNING, "tacho: warning: ", "%s", text);
}

static char *quote_path(const char *path) {
    CLEANUP_FREE char *never_an_option = must_asprintf("%s%s", *path == '-' ? "./" : "", path);
    return shell_quote(never_an_option);
}

static void print_next_commands(const struct terminal *terminal, const char *path, bool has_costs, bool waited,
                                const char *misses) {
    CLEANUP_FREE char *quoted = quote_path(path);
    if (waited)
        terminal_line(terminal, STYLE_BOLD, "What waited:    ", "tacho report --view tree -e wall %s", quoted);
    if (has_costs) {
        terminal_line(terminal, STYLE_BOLD, "More functions: ", "tacho report %s", quoted);
        terminal_line(terminal, STYLE_BOLD, "Who calls them: ", "tacho report --view graph %s", quoted);
        if (misses)
            terminal_line(terminal, STYLE_BOLD, "What misses:    ", "tacho annotate -e %s %s", misses, quoted);
    } else {
        terminal_line(terminal, STYLE_BOLD, "Resources used: ", "tacho report --view usage %s", quoted);
    }
}

static void print_command_for_exceptions(const struct terminal *terminal, const struct profile *profile,
                                         const char *path) {
    CLEANUP_EXCEPTIONS struct exceptions exceptions;
    exceptions_init(&exceptions, profile);
    CLEANUP_FREE char *quoted = quote_path(path);
    if (exceptions.lines.count)
        terminal_line(terminal, STYLE_BOLD, "Exceptions:     ", "tacho report --view fpe %s", quoted);
}

static void print_totals(const struct report *report, const struct terminal *terminal) {
    CLEANUP_FREE char *totals = describe_totals(report);
    if (report->sampling.recorded) {
        CLEANUP_FREE char *samples = format_count(report->sampling.samples);
        list_add(&totals, "%s CPU sample%s", samples, plural(report->sampling.samples));
    }
    terminal_line(terminal, STYLE_BOLD, "tacho: ", "%s", totals);
    fputc('\n', terminal->stream);
    if (print_simulation_facts(report, terminal) || print_exception_facts(report->profile, terminal))
        fputc('\n', terminal->stream);
}

static void print_waiting(const struct report *report, const struct waits *waits, const struct terminal *terminal) {
    CLEANUP_FREE char *cpu = format_seconds(waits->cpu);
    CLEANUP_FREE char *elapsed = format_seconds(waits->elapsed);
    terminal_line(terminal, STYLE_BOLD,
                  "Most of the time was spent waiting: ", "the program used %s of CPU time in %s.", cpu, elapsed);
    fputc('\n', terminal->stream);
    int64_t longest = 0;
    array_for_each (wait, &waits->rows)
        longest = wait->longest > longest ? wait->longest : longest;
    print_waits_table(report, waits, SUMMARY_WAITS, longest / 50, terminal);
    fputc('\n', terminal->stream);
}

static void print_command_for_ranks(const struct terminal *terminal, const char *path) {
    CLEANUP_FREE char *folder = must_asprintf("%s%.*s", *path == '/' ? "" : "./", (int)(basename(path) - path), path);
    CLEANUP_FREE char *quoted = shell_quote(folder);
    terminal_line(terminal, STYLE_BOLD, "That is rank 0. For all: ", "tacho report --view ranks %s", quoted);
}

static void print_whole_summary(const struct terminal *terminal, const struct profile *profile, const char *path) {
    CLEANUP_REPORT struct report report;
    report_init(&report, profile, 0);
    report_add_miss_shares(&report);
    report.limit = SUMMARY_FUNCTIONS;
    CLEANUP_WAITS struct waits waits;
    waits_init(&waits, profile, &report.sampling, NULL);
    bool waited = mostly_waited(&waits);
    print_totals(&report, terminal);
    if (waited)
        print_waiting(&report, &waits, terminal);
    /* Beside long waits, a few stray CPU samples are noise. */
    bool has_costs = waited ? waits.cpu > waits.elapsed / 100 : !explain_if_empty(&report, terminal);
    if (has_costs)
        print_flat_table(&report, report.sampling.recorded, terminal);
    if (has_costs || !waited)
        fputc('\n', terminal->stream);
    CLEANUP_FREE char *loss = describe_openmp_loss(&report);
    if (loss) {
        terminal_line(terminal, STYLE_BOLD, "OpenMP: ", "%s", loss);
        fputc('\n', terminal->stream);
    }
    array_for_each (warning, &report.warnings)
        if (has_costs || (size_t)(warning - report.warnings.items) < profile->warnings.count)
            print_warning(terminal, *warning);
    const char *misses =
        report.beside.count ? profile_text(profile, profile->events.items[report.beside.items[0]].name) : NULL;
    print_command_for_exceptions(terminal, profile, path);
    print_next_commands(terminal, path, has_costs, waited, misses);
    if (loss) {
        CLEANUP_FREE char *quoted = quote_path(path);
        terminal_line(terminal, STYLE_BOLD, "OpenMP losses:  ", "tacho report --view openmp %s", quoted);
    }
    const struct process *process = &profile->processes.items[profile->processes.count - 1];
    if (process->has_rank && process->rank == 0)
        print_command_for_ranks(terminal, path);
}

void print_summary(FILE *stream, const struct profile *profile, const char *path, bool quiet) {
    /* Gathered first, since stderr has no buffer and a child that lives on may share it. */
    CLEANUP_FREE char *text = NULL;
    size_t length;
    struct terminal terminal = terminal_of(stream);
    terminal.stream = allocated(open_memstream(&text, &length));
    terminal.redirected = !terminal.width;
    terminal.width = terminal.width ?: REDIRECTED_WIDTH;
    if (quiet)
        array_for_each (warning, &profile->warnings)
            print_warning(&terminal, profile_text(profile, warning->text));
    else
        print_whole_summary(&terminal, profile, path);
    if (fclose(terminal.stream) != 0)
        out_of_memory();
    fputs(text, stream);
}
