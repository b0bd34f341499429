#include "compat/valgrind/log.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "collect/exact/event_set.h"
#include "present/numbers.h"

void log_line(const struct process_log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    CLEANUP_FREE char *line = must_vasprintf(format, arguments);
    va_end(arguments);
    CLEANUP_FREE char *printable = text_printable(line);
    dprintf(log->fd, "==%d== %s\n", log->pid, printable);
}

static void log_gap(const struct process_log *log) {
    log_line(log, "%s", "");
}

void log_opening(const struct process_log *log, const char *command, pid_t parent) {
    if (log->options->verbosity < 1)
        return;
    log_line(log, "tacho " TACHO_VERSION ", in place of %s", log->options->tool_name);
    log_line(log, "Command: %s", command);
    if (log->options->log_file)
        log_line(log, "Parent PID: %d", parent);
    if (log->options->verbosity > 1)
        array_for_each (word, &log->options->words)
            log_line(log, "Option: %s", *word);
    log_gap(log);
}

/* Lines of a sum and its two terms. */
struct figures {
    const struct process_log *log;
    int widths[3];
};

struct terms {
    int64_t first, second;
};

static int width_of(int64_t count) {
    CLEANUP_FREE char *text = format_count(count);
    return (int)strlen(text);
}

static double percent(int64_t part, int64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void log_count(const struct figures *figures, const char *title, int64_t count) {
    CLEANUP_FREE char *text = format_count(count);
    log_line(figures->log, "%-14s %*s", title, figures->widths[0], text);
}

static void log_terms(const struct figures *figures, const char *title, struct terms terms, const char *const *names) {
    CLEANUP_FREE char *sum = format_count(terms.first + terms.second);
    CLEANUP_FREE char *first = format_count(terms.first);
    CLEANUP_FREE char *second = format_count(terms.second);
    log_line(figures->log, "%-14s %*s  (%*s %s + %*s %s)", title, figures->widths[0], sum, figures->widths[1], first,
             names[0], figures->widths[2], second, names[1]);
}

static void log_rates(const struct figures *figures, const char *title, struct terms part, struct terms whole,
                      const char *const *names) {
    log_line(figures->log, "%-14s %*.1f%% (%*.1f%%%*s + %*.1f%%%*s)", title, figures->widths[0],
             percent(part.first + part.second, whole.first + whole.second), figures->widths[1],
             percent(part.first, whole.first), (int)strlen(names[0]), "", figures->widths[2],
             percent(part.second, whole.second), (int)strlen(names[1]), "");
}

static void log_caches(const struct figures *figures, const int64_t *totals) {
    const char *const names[] = {figures->log->options->tool == TOOL_CACHEGRIND ? "rd  " : "rd", "wr"};
    struct terms data = {totals[ENGINE_DR], totals[ENGINE_DW]}, first = {totals[ENGINE_D1MR], totals[ENGINE_D1MW]},
                 last = {totals[ENGINE_DLMR], totals[ENGINE_DLMW]};
    struct terms all_last = {last.first + totals[ENGINE_ILMR], last.second};
    log_count(figures, "I1  misses:", totals[ENGINE_I1MR]);
    log_count(figures, "LLi misses:", totals[ENGINE_ILMR]);
    log_line(figures->log, "I1  miss rate: %*.2f%%", figures->widths[0],
             percent(totals[ENGINE_I1MR], totals[ENGINE_IR]));
    log_line(figures->log, "LLi miss rate: %*.2f%%", figures->widths[0],
             percent(totals[ENGINE_ILMR], totals[ENGINE_IR]));
    log_gap(figures->log);
    log_terms(figures, "D   refs:", data, names);
    log_terms(figures, "D1  misses:", first, names);
    log_terms(figures, "LLd misses:", last, names);
    log_rates(figures, "D1  miss rate:", first, data, names);
    log_rates(figures, "LLd miss rate:", last, data, names);
    log_gap(figures->log);
    log_terms(figures, "LL refs:", (struct terms){first.first + totals[ENGINE_I1MR], first.second}, names);
    log_terms(figures, "LL misses:", all_last, names);
    log_rates(figures, "LL miss rate:", all_last, (struct terms){data.first + totals[ENGINE_IR], data.second}, names);
}

static void log_branches(const struct figures *figures, const int64_t *totals) {
    static const char *const names[] = {"cond", "ind"};
    struct terms all = {totals[ENGINE_BC], totals[ENGINE_BI]}, wrong = {totals[ENGINE_BCM], totals[ENGINE_BIM]};
    log_gap(figures->log);
    log_terms(figures, "Branches:", all, names);
    log_terms(figures, "Mispredicts:", wrong, names);
    log_rates(figures, "Mispred rate:", wrong, all, names);
}

static void log_collected(const struct process_log *log, const int64_t *totals) {
    struct event_set set = event_set_of(log->options->request.events);
    CLEANUP_PROFILE struct profile *events = profile_create();
    event_set_declare(&set, events);
    CLEANUP_FREE char *names = must_strdup("Events    :");
    CLEANUP_FREE char *costs = must_strdup("Collected :");
    for (uint32_t column = 0; column < set.count; column++) {
        CLEANUP_FREE char *earlier_names = names;
        CLEANUP_FREE char *earlier_costs = costs;
        names = must_asprintf("%s %s", earlier_names, profile_text(events, events->events.items[column].name));
        costs = must_asprintf("%s %" PRId64, earlier_costs, totals[set.events[column]]);
    }
    log_line(log, "%s", names);
    log_line(log, "%s", costs);
    log_gap(log);
}

static int wider(int64_t left, int64_t right) {
    return width_of(left > right ? left : right);
}

void log_summary(const struct process_log *log, const int64_t *totals) {
    if (log->options->verbosity < 1)
        return;
    log_gap(log);
    if (log->options->tool == TOOL_CALLGRIND)
        log_collected(log, totals);
    struct figures figures = {log,
                              {width_of(totals[ENGINE_IR]), wider(totals[ENGINE_DR], totals[ENGINE_BC]),
                               wider(totals[ENGINE_DW], totals[ENGINE_BI])}};
    log_count(&figures, "I   refs:", totals[ENGINE_IR]);
    if (log->options->simulates_caches)
        log_caches(&figures, totals);
    if (log->options->simulates_branches)
        log_branches(&figures, totals);
}
