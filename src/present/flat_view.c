/* The flat view: a row for each function, by self cost. */
#include "analyse/sampling.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

/* With fewer, a share can be more than three points out, and each row shows its margin. */
enum { PLENTY_OF_SAMPLES = 1000 };

char *calls_cell(const struct report *report, int64_t calls) {
    return report->profile->calls.count || calls != ABSENT ? format_count(calls) : NULL;
}

char *per_call_cell(const struct report *report, int64_t cost, int64_t calls) {
    if (!report->sampling.has_counted_calls || calls <= 0 || cost <= 0)
        return NULL;
    return format_cost_per_call(report->profile, report->event, cost, calls);
}

static char *margin_cell(const struct report *report, int64_t samples) {
    if (!samples || !report_has_margins(report) || report->sampling.samples >= PLENTY_OF_SAMPLES)
        return NULL;
    return must_asprintf("±%.1f", report_margin(report, samples));
}

static struct text_row flat_text_row(const struct report *report, const struct flat_row *row, int64_t cumulative,
                                     bool fitted) {
    const struct profile *profile = report->profile;
    const struct function *function = &profile->functions.items[row->function];
    int64_t total = report->flat.wholes[report->event];
    int64_t self = row->self[report->event];
    int64_t inclusive = row->inclusive[report->event];
    bool recorded = report->sampling.recorded && !profile->self_costs.by_event[report->event].count;
    return (struct text_row){
        .cells =
            {
                format_cost(profile, report->event, self),
                format_percent(self, total),
                margin_cell(report, row->samples[report->event]),
                format_bar(self, total),
                recorded && report->sort == SORT_SELF ? format_percent(cumulative, total) : NULL,
                format_cost(profile, report->event, inclusive),
                format_percent(inclusive, total),
                recorded ? format_count(row->samples[report->event]) : NULL,
                calls_cell(report, row->calls),
                per_call_cell(report, self, row->calls),
                per_call_cell(report, inclusive, row->calls),
                must_strdup(function_name(profile, row->function)),
                /* A fitted table may lose the next column. */
                short_place(profile, function->file, function->line, fitted ? function->object : 0, 0),
                short_place(profile, 0, 0, function->object, 0),
            },
        .extra_cells = event_cells(report, row->self, row->inclusive),
        .suffix = must_strdup(label_qualifier(&report->labels, row->function)),
    };
}

struct row_count print_flat_table(struct report *report, bool only_self_costs, const struct terminal *terminal) {
    CLEANUP_FREE char *self_title = cost_title(report, "Self");
    CLEANUP_FREE char *inclusive_title = cost_title(report, "Inclusive");
    const struct text_column columns[] = {
        {.title = self_title},
        {.title = "Self"},
        {.title = "Margin", .drop_order = 8, .style = STYLE_DIM},
        {.title = "", .left_aligned = true, .only_on_terminal = true, .drop_order = 2, .style = STYLE_BAR},
        {.title = "Cumul.", .drop_order = 4},
        {.title = inclusive_title, .drop_order = 3},
        {.title = "Incl.", .drop_order = 9},
        {.title = "Samples", .drop_order = 5},
        {.title = "Calls", .drop_order = report->sampling.recorded ? 9 : 7},
        {.title = "Self/call", .drop_order = 7},
        {.title = "Incl./call", .drop_order = 8},
        {.title = "Function", .left_aligned = true, .flexible = true},
        {.title = "Source", .left_aligned = true, .drop_order = 6, .style = STYLE_DIM},
        {.title = "Object", .left_aligned = true, .drop_order = 1, .style = STYLE_DIM},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    add_event_columns(&table, report, 7, SELF_AND_INCLUSIVE_COLUMNS);
    report_sort_functions(report, SORT_SELF);
    struct row_count count = {0};
    int64_t cumulative = 0;
    array_for_each (row, &report->flat.rows) {
        int64_t self = cost_or_zero(row->self[report->event]);
        if ((only_self_costs && !self) || !admit_function(report, &count, row))
            continue;
        cumulative += self;
        text_table_add(&table, flat_text_row(report, row, cumulative, terminal->width));
    }
    text_table_print(&table, terminal);
    return count;
}

void print_flat_text(struct report *report, const struct terminal *terminal) {
    if (!print_header(report, terminal))
        return;
    print_footer(report, print_flat_table(report, false, terminal), "function", terminal);
}

json_t *flat_row_value(const struct report *report, const struct flat_row *row) {
    const struct profile *profile = report->profile;
    const struct function *function = &profile->functions.items[row->function];
    return OBJECT_VALUE({"name", text_value(function_name(profile, row->function))},
                        {"symbol", string_or_null(profile, function->symbol)},
                        {"object", string_or_null(profile, profile->objects.items[function->object].path)},
                        {"file", string_or_null(profile, function->file)}, {"line", positive_or_null(function->line)},
                        {"calls", count_or_null(row->calls)}, {"self", costs_value(profile, row->self)},
                        {"inclusive", costs_value(profile, row->inclusive)}, {"id", json_integer(row->function)},
                        {"address", address_or_null(function->address)}, {"size", positive_or_null(function->size)},
                        {"samples", report->sampling.recorded ? costs_value(profile, row->samples) : json_null()},
                        {"context", string_or_null(profile, function->context)});
}

void print_flat_json(struct report *report, FILE *stream) {
    report_sort_functions(report, SORT_SELF);
    struct document document = document_open(report, stream);
    array_for_each (row, &report->flat.rows)
        if (report_shows(report, row->function) && !ferror(stream))
            document_row(&document, flat_row_value(report, row));
    document_close(&document);
}
