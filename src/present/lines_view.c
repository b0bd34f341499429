/* The lines view: a row for each source line of each function. */
#include <string.h>

#include "analyse/lines.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/views.h"

static int compare_places(const struct profile *profile, const struct line_row *left, const struct line_row *right) {
    int by_file = strcmp(profile_text(profile, left->file), profile_text(profile, right->file));
    return by_file ?: COMPARE(left->line, right->line) ?: COMPARE(left->function, right->function);
}

static int compare_rows(const void *left_row, const void *right_row, void *context) {
    const struct line_row *left = left_row;
    const struct line_row *right = right_row;
    const struct report *report = context;
    event_id event = report->event;
    int by_self = COMPARE(cost_size(right->self[event]), cost_size(left->self[event]));
    int by_inclusive = COMPARE(cost_size(right->inclusive[event]), cost_size(left->inclusive[event]));
    int order = report->sort == SORT_INCLUSIVE ? by_inclusive ?: -by_self : by_self ?: by_inclusive;
    return order && report->sort != SORT_NAME ? order : compare_places(report->profile, left, right);
}

static void sorted_lines_init(struct lines *lines, struct report *report) {
    lines_init(lines, report->profile, &report->flat);
    if (lines->rows.count)
        qsort_r(lines->rows.items, lines->rows.count, sizeof *lines->rows.items, compare_rows, report);
}

static struct text_row line_text_row(const struct report *report, const struct line_row *row) {
    const struct profile *profile = report->profile;
    int64_t whole = report->flat.wholes[report->event];
    int64_t self = row->self[report->event];
    int64_t inclusive = row->inclusive[report->event];
    CLEANUP_FREE char *share = format_percent(inclusive, whole);
    return (struct text_row){
        .cells =
            {
                format_cost(profile, report->event, self),
                format_percent(self, whole),
                format_bar(self, whole),
                format_cost(profile, report->event, inclusive),
                must_asprintf("%s%s", row->estimated ? "~" : "", share),
                short_place(profile, row->file, row->line, profile->functions.items[row->function].object, 0),
                must_strdup(function_name(profile, row->function)),
            },
        .extra_cells = event_cells(report, row->self, row->inclusive),
        .suffix = must_strdup(label_qualifier(&report->labels, row->function)),
    };
}

void print_lines_text(struct report *report, const struct terminal *terminal) {
    if (!print_header(report, terminal))
        return;
    CLEANUP_FREE char *self_title = cost_title(report, "Self");
    CLEANUP_FREE char *inclusive_title = cost_title(report, "Inclusive");
    const struct text_column columns[] = {
        {.title = self_title},
        {.title = "Self"},
        {.title = "", .left_aligned = true, .only_on_terminal = true, .drop_order = 1, .style = STYLE_BAR},
        {.title = inclusive_title, .drop_order = 2},
        {.title = "Incl.", .drop_order = 9},
        {.title = "Line", .left_aligned = true},
        {.title = "Function", .left_aligned = true, .flexible = true},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    add_event_columns(&table, report, 5, SELF_AND_INCLUSIVE_COLUMNS);
    CLEANUP_LINES struct lines lines;
    sorted_lines_init(&lines, report);
    struct row_count count = {0};
    bool estimates = false;
    array_for_each (row, &lines.rows) {
        const int64_t *costs = report->sort == SORT_INCLUSIVE ? row->inclusive : row->self;
        if (!report_shows(report, row->function) || !report_has_cost(report, row->inclusive) ||
            !admit_row(report, &count, costs[report->event]))
            continue;
        text_table_add(&table, line_text_row(report, row));
        estimates |= row->estimated;
    }
    text_table_print(&table, terminal);
    if (estimates)
        fputs("\n~ is an estimate: without stacks, the cost of recursive calls is not known.\n", terminal->stream);
    print_footer(report, count, "line", terminal);
}

void print_lines_json(struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    CLEANUP_LINES struct lines lines;
    sorted_lines_init(&lines, report);
    struct document document = document_open(report, stream);
    array_for_each (row, &lines.rows) {
        if (!report_shows(report, row->function) || ferror(stream))
            continue;
        string_id object = profile->objects.items[profile->functions.items[row->function].object].path;
        document_row(&document,
                     OBJECT_VALUE({"file", string_or_null(profile, row->file)}, {"line", positive_or_null(row->line)},
                                  {"name", text_value(function_name(profile, row->function))},
                                  {"self", costs_value(profile, row->self)},
                                  {"inclusive", costs_value(profile, row->inclusive)},
                                  {"estimated", json_boolean(row->estimated)},
                                  {"object", string_or_null(profile, object)}, {"id", json_integer(row->function)}));
    }
    document_close(&document);
}
