/* The flat view as text: a row for each function, by self cost. */
#include "base/memory.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

static struct text_row flat_text_row(const struct report *report, const struct flat_row *row) {
    const struct profile *profile = report->profile;
    const struct function *function = &profile->functions.items[row->function];
    int64_t total = report->flat.totals[report->event];
    int64_t self = row->self[report->event];
    int64_t inclusive = row->inclusive[report->event];
    return (struct text_row){
        .cells =
            {
                format_cost(profile, report->event, self),
                format_percent(self, total),
                format_bar(self, total),
                format_cost(profile, report->event, inclusive),
                format_percent(inclusive, total),
                format_count(row->calls),
                must_strdup(function_name(profile, row->function)),
                short_place(profile, function->file, function->line, 0, 0),
                short_place(profile, 0, 0, function->object, 0),
            },
        .suffix = must_strdup(label_qualifier(&report->labels, row->function)),
    };
}

void print_flat_table(struct report *report, const struct terminal *terminal) {
    CLEANUP_FREE char *self_title = cost_title(report, "Self");
    CLEANUP_FREE char *inclusive_title = cost_title(report, "Inclusive");
    const struct text_column columns[] = {
        {.title = self_title},
        {.title = "Self"},
        {.title = "", .left_aligned = true, .only_on_terminal = true, .drop_order = 2, .style = STYLE_BAR},
        {.title = inclusive_title, .drop_order = 3},
        {.title = "Incl.", .drop_order = 6},
        {.title = "Calls", .drop_order = 5},
        {.title = "Function", .left_aligned = true, .flexible = true},
        {.title = "Source", .left_aligned = true, .drop_order = 4, .style = STYLE_DIM},
        {.title = "Object", .left_aligned = true, .drop_order = 1, .style = STYLE_DIM},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    flat_sort(&report->flat, report->event, BY_SELF);
    array_for_each (row, &report->flat.rows)
        if (table.rows.count < report->limit && report_shows(report, row->function))
            text_table_add(&table, flat_text_row(report, row));
    text_table_print(&table, terminal);
}

void print_flat_text(struct report *report, const struct terminal *terminal) {
    if (!print_header(report, terminal))
        return;
    print_flat_table(report, terminal);
    print_footer(report, terminal);
}
