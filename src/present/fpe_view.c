/* The fpe view: floating-point exceptions by line, and the first NaN. */
#include <inttypes.h>
#include <string.h>

#include "analyse/exceptions.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/views.h"

static const char not_counted[] = "floating-point exceptions were not counted: run 'tacho record --fpe COMMAND'";

static char *format_time(int64_t time) {
    return time == ABSENT ? must_strdup("-") : must_asprintf("%.6f s", (double)time / SECOND);
}

static char *place_of(const struct profile *profile, function_id function, string_id file, uint32_t line,
                      uint64_t address) {
    return short_place(profile, file, line, profile->functions.items[function].object, address);
}

static char *describe_counts(const struct exceptions *exceptions) {
    static const char *const singulars[FPE_KINDS] = {"invalid operation", "division by zero", "overflow", "underflow"};
    char *list = NULL;
    for (int kind = 0; kind < FPE_KINDS; kind++) {
        int64_t total = exceptions->totals[kind];
        CLEANUP_FREE char *count = format_count(total);
        if (!total && exceptions->is_lower_bound[kind])
            list_add(&list, "perhaps some %s", fpe_events[kind].description);
        else if (total)
            list_add(&list, "%s%s %s", exceptions->is_lower_bound[kind] ? "at least " : "", count,
                     total == 1 ? singulars[kind] : fpe_events[kind].description);
    }
    return list ?: must_strdup("no floating-point exceptions");
}

bool print_exception_facts(const struct profile *profile, const struct terminal *terminal) {
    CLEANUP_EXCEPTIONS struct exceptions exceptions;
    exceptions_init(&exceptions, profile);
    if (!exceptions.were_counted)
        return false;
    CLEANUP_FREE char *counts = describe_counts(&exceptions);
    terminal_line(terminal, STYLE_BOLD, "Raised:  ", "%s", counts);
    if (exceptions.first_nan) {
        struct exception_line line = exception_line_of(profile, exceptions.first_nan->node);
        CLEANUP_FREE char *time = format_time(exceptions.first_nan->time);
        CLEANUP_FREE char *place = place_of(profile, line.function, line.file, line.line, line.address);
        terminal_line(terminal, STYLE_BOLD, "NaN:     ", "first after %s, at %s in %s%s%s", time, place,
                      function_name(profile, line.function), line.via ? ", via " : "",
                      line.via ? function_name(profile, line.via) : "");
    }
    return true;
}

static char *count_cell(const struct exceptions *exceptions, const struct exception_line *line, int kind) {
    CLEANUP_FREE char *count = format_count(line->counts[kind]);
    return line->counts[kind] ? must_asprintf("%s%s", count, exceptions->is_lower_bound[kind] ? "+" : "") : NULL;
}

static struct text_row line_text_row(const struct report *report, const struct exceptions *exceptions,
                                     const struct exception_line *line) {
    const struct profile *profile = report->profile;
    return (struct text_row){
        .cells = {format_time(line->first->time), count_cell(exceptions, line, FPE_EVENT_INVALID),
                  count_cell(exceptions, line, FPE_EVENT_DIVIDE), count_cell(exceptions, line, FPE_EVENT_OVERFLOW),
                  count_cell(exceptions, line, FPE_EVENT_UNDERFLOW),
                  line->counts[FPE_EVENT_CAPPED] ? must_strdup("capped") : NULL,
                  place_of(profile, line->function, line->file, line->line, line->address),
                  must_strdup(function_name(profile, line->function))},
        .suffix = must_asprintf("%s%s%s", label_qualifier(&report->labels, line->function), line->via ? ", via " : "",
                                line->via ? function_name(profile, line->via) : ""),
    };
}

/* In any one kind, so that a flood of underflows does not hide the only NaN. */
static bool reaches_threshold(const struct report *report, const struct exceptions *exceptions,
                              const struct exception_line *line) {
    bool reaches = report->threshold <= 0;
    for (int kind = 0; kind < FPE_KINDS; kind++)
        reaches |= line->counts[kind] &&
                   100 * (double)line->counts[kind] >= report->threshold * (double)exceptions->totals[kind];
    return reaches;
}

static void print_lines(const struct report *report, const struct exceptions *exceptions,
                        const struct terminal *terminal) {
    static const struct text_column columns[] = {
        {.title = "First", .drop_order = 1},
        {.title = "Invalid"},
        {.title = "Divide"},
        {.title = "Overflow"},
        {.title = "Underflow"},
        {.title = "", .left_aligned = true, .style = STYLE_WARNING},
        {.title = "Line", .left_aligned = true},
        {.title = "Function", .left_aligned = true, .flexible = true},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    struct row_count count = {0};
    array_for_each (line, &exceptions->lines) {
        if (!report_shows(report, line->function))
            continue;
        if (!reaches_threshold(report, exceptions, line))
            count.below_threshold++;
        else if (count.above_threshold++ < report->limit)
            text_table_add(&table, line_text_row(report, exceptions, line));
    }
    text_table_print(&table, terminal);
    if (memchr(exceptions->is_lower_bound, true, sizeof exceptions->is_lower_bound))
        fputs("\n+ marks a lower bound. While a kind goes uncounted, as after a cap, it does so on every line.\n",
              terminal->stream);
    print_footer(report, count, "line", terminal);
}

static void print_first_nan(const struct profile *profile, const struct sample *sample,
                            const struct terminal *terminal) {
    static const struct text_column columns[] = {{.title = "Line", .left_aligned = true},
                                                 {.title = "Function", .left_aligned = true, .flexible = true}};
    const struct thread *thread = &profile->threads.items[sample->thread];
    const struct process *process = &profile->processes.items[thread->process];
    CLEANUP_FREE char *facts = format_time(sample->time);
    if (thread->tid)
        list_add(&facts, "in thread %" PRIu32 " (%s)", thread->tid, profile_text(profile, thread->name));
    if (process->has_rank)
        list_add(&facts, "rank %" PRIu32, process->rank);
    fputc('\n', terminal->stream);
    terminal_line(terminal, STYLE_BOLD, "The stack of the first NaN, ", "after %s:", facts);
    fputc('\n', terminal->stream);
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    for (node_id node = sample->node; node; node = profile->nodes.items[node].parent) {
        const struct location *at = &profile->locations.items[profile->nodes.items[node].location];
        text_table_add(&table,
                       (struct text_row){.cells = {place_of(profile, at->function, at->file, at->line, at->address),
                                                   must_strdup(function_name(profile, at->function))}});
    }
    text_table_print(&table, terminal);
}

/* Doubts about the samples of CPU time do not bear on these counts. */
static void analyse(struct exceptions *exceptions, struct report *report) {
    exceptions_init(exceptions, report->profile);
    while (report->warnings.count > report->profile->warnings.count)
        free(report->warnings.items[--report->warnings.count]);
    report->sampling.recorded = false;
    if (!exceptions->were_counted)
        array_push(&report->warnings, must_strdup(not_counted));
}

void print_fpe_text(struct report *report, const struct terminal *terminal) {
    CLEANUP_EXCEPTIONS struct exceptions exceptions;
    analyse(&exceptions, report);
    print_run_facts(report, terminal);
    if (!exceptions.lines.count)
        return;
    print_lines(report, &exceptions, terminal);
    if (exceptions.first_nan)
        print_first_nan(report->profile, exceptions.first_nan, terminal);
    int kind = 0;
    while (kind < FPE_EVENT_CAPPED && !exceptions.totals[kind])
        kind++;
    fprintf(terminal->stream, "\n--view tree --bottom-up -e %s shows every stack of that kind.\n",
            fpe_events[kind].name);
}

static json_t *object_path_value(const struct profile *profile, function_id function) {
    return string_or_null(profile, profile->objects.items[profile->functions.items[function].object].path);
}

static json_t *occurrence_value(const struct profile *profile, const struct sample *sample) {
    json_t *stack = allocated(json_array());
    for (node_id node = sample->node; node; node = profile->nodes.items[node].parent) {
        const struct location *at = &profile->locations.items[profile->nodes.items[node].location];
        append_value(stack,
                     OBJECT_VALUE({"name", text_value(function_name(profile, at->function))},
                                  {"file", string_or_null(profile, at->file)}, {"line", positive_or_null(at->line)},
                                  {"object", object_path_value(profile, at->function)}));
    }
    const struct thread *thread = &profile->threads.items[sample->thread];
    const struct process *process = &profile->processes.items[thread->process];
    return OBJECT_VALUE({"time", count_or_null(sample->time)}, {"pid", positive_or_null(process->pid)},
                        {"tid", positive_or_null(thread->tid)},
                        {"rank", process->has_rank ? json_integer(process->rank) : json_null()}, {"stack", stack});
}

static json_t *line_value(const struct profile *profile, const struct exceptions *exceptions,
                          const struct exception_line *line) {
    bool is_lower_bound = line->counts[FPE_EVENT_CAPPED];
    for (int kind = 0; kind < FPE_KINDS; kind++)
        is_lower_bound |= line->counts[kind] && exceptions->is_lower_bound[kind];
    return OBJECT_VALUE({"file", string_or_null(profile, line->file)}, {"line", positive_or_null(line->line)},
                        {"name", text_value(function_name(profile, line->function))},
                        {"via", line->via ? text_value(function_name(profile, line->via)) : json_null()},
                        {"object", object_path_value(profile, line->function)}, {"id", json_integer(line->function)},
                        {"invalid", json_integer(line->counts[FPE_EVENT_INVALID])},
                        {"divide", json_integer(line->counts[FPE_EVENT_DIVIDE])},
                        {"overflow", json_integer(line->counts[FPE_EVENT_OVERFLOW])},
                        {"underflow", json_integer(line->counts[FPE_EVENT_UNDERFLOW])},
                        {"nan", json_integer(line->counts[FPE_EVENT_NAN])},
                        {"capped", json_boolean(line->counts[FPE_EVENT_CAPPED])},
                        {"lower_bound", json_boolean(is_lower_bound)}, {"first_time", count_or_null(line->first->time)},
                        {"first", occurrence_value(profile, line->first)});
}

void print_fpe_json(struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    CLEANUP_EXCEPTIONS struct exceptions exceptions;
    analyse(&exceptions, report);
    struct document document = document_open(report, stream);
    document_member(&document, "first_nan",
                    exceptions.first_nan ? occurrence_value(profile, exceptions.first_nan) : json_null());
    array_for_each (line, &exceptions.lines)
        if (report_shows(report, line->function))
            document_row(&document, line_value(profile, &exceptions, line));
    document_close(&document);
}
