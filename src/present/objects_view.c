/* The objects view: self cost by executable and library, and the functions of those that were asked for. */
#include <inttypes.h>

#include "analyse/groups.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

static void objects_init(struct groups *objects, struct report *report) {
    groups_init(objects, report->profile, (struct group_request){BY_OBJECT, report->event, report->chosen.items});
    if (report->profile->events.count)
        flat_sort(&report->flat, report->event, BY_SELF);
}

static bool lists_function(const struct report *report, const struct flat_row *row, object_id object) {
    return report->objects_chosen && report->profile->functions.items[row->function].object == object &&
           report_shows(report, row->function);
}

static struct text_row cost_row(const struct report *report, int64_t cost) {
    int64_t total = report->flat.totals[report->event];
    return (struct text_row){.cells = {format_cost(report->profile, report->event, cost), format_percent(cost, total),
                                       format_bar(cost, total)}};
}

enum { ADDRESS = 3, SIZE, NAME };

static struct text_row function_row(const struct report *report, const struct flat_row *flat_row) {
    const struct function *function = &report->profile->functions.items[flat_row->function];
    struct text_row row = cost_row(report, flat_row->self[report->event]);
    row.cells[ADDRESS] = function->address ? must_asprintf("0x%" PRIx64, function->address) : NULL;
    row.cells[SIZE] = function->size && function->size <= INT64_MAX ? format_count((int64_t)function->size) : NULL;
    row.cells[NAME] = must_strdup(function_name(report->profile, flat_row->function));
    row.suffix = must_strdup(label_qualifier(&report->labels, flat_row->function));
    row.indent = 2;
    return row;
}

void print_objects_text(struct report *report, const struct terminal *terminal) {
    if (!print_header(report, terminal))
        return;
    const struct profile *profile = report->profile;
    CLEANUP_FREE char *title = cost_title(report, "Self");
    const struct text_column columns[] = {
        {.title = title},
        {.title = "Self"},
        {.title = "", .left_aligned = true, .only_on_terminal = true, .drop_order = 1, .style = STYLE_BAR},
        [ADDRESS] = {.title = "Address", .drop_order = 2, .style = STYLE_DIM},
        [SIZE] = {.title = "Size", .drop_order = 3, .style = STYLE_DIM},
        [NAME] = {.title = report->objects_chosen ? "Object, Function" : "Object",
                  .left_aligned = true,
                  .flexible = true},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    CLEANUP_GROUPS struct groups objects;
    objects_init(&objects, report);
    size_t rows = 0;
    array_for_each (object, &objects.rows) {
        if (rows++ < report->limit) {
            struct text_row row = cost_row(report, object->self[report->event]);
            string_id path = profile->objects.items[object->id].path;
            row.cells[NAME] = must_strdup(path ? profile_text(profile, path) : "(no object)");
            row.style = report->objects_chosen ? STYLE_BOLD : STYLE_PLAIN;
            text_table_add(&table, row);
        }
        array_for_each (row, &report->flat.rows)
            if (lists_function(report, row, object->id) && cost_or_zero(row->self[report->event]) &&
                rows++ < report->limit)
                text_table_add(&table, function_row(report, row));
    }
    text_table_print(&table, terminal);
    print_left_out(terminal, rows, report->limit, "row");
}

static json_t *functions_value(const struct report *report, object_id object) {
    json_t *functions = json_array();
    array_for_each (row, &report->flat.rows)
        if (lists_function(report, row, object))
            append_value(functions, flat_row_value(report, row));
    return functions;
}

void print_objects_json(struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    CLEANUP_GROUPS struct groups objects;
    objects_init(&objects, report);
    struct document document = document_open(report, stream);
    array_for_each (group, &objects.rows) {
        const struct object *object = &profile->objects.items[group->id];
        document_row(&document,
                     OBJECT_VALUE({"object", string_or_null(profile, object->path)},
                                  {"self", costs_value(profile, group->self)},
                                  {"build_id", string_or_null(profile, object->build_id)},
                                  {"functions", report->objects_chosen ? functions_value(report, group->id) : NULL}));
    }
    document_close(&document);
}
