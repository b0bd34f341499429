/* The objects view: self cost by executable and library, and the functions of those that were asked for. */
#include <inttypes.h>

#include "analyse/groups.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

struct objects {
    struct groups groups;
    /* The chosen functions of each object, the costliest first, as a linked list. Links are a flat row plus one. */
    uint32_t *first;
    uint32_t *next;
};

static void objects_init(struct objects *objects, struct report *report) {
    const struct profile *profile = report->profile;
    groups_init(&objects->groups, profile, (struct group_request){BY_OBJECT, report->event, report->chosen.items});
    report_sort_functions(report, SORT_SELF);
    objects->first = must_calloc(profile->objects.count, sizeof *objects->first);
    objects->next = must_calloc(report->flat.rows.count, sizeof *objects->next);
    for (size_t link = report->flat.rows.count; link > 0 && report->objects_chosen; link--) {
        function_id function = report->flat.rows.items[link - 1].function;
        if (!report_shows(report, function))
            continue;
        objects->next[link - 1] = objects->first[profile->functions.items[function].object];
        objects->first[profile->functions.items[function].object] = link;
    }
}

static void objects_deinit(struct objects *objects) {
    groups_deinit(&objects->groups);
    free(objects->first);
    free(objects->next);
}

static struct text_row cost_row(const struct report *report, const int64_t *costs) {
    int64_t cost = costs[report->event];
    int64_t total = report->flat.wholes[report->event];
    return (struct text_row){.cells = {format_cost(report->profile, report->event, cost), format_percent(cost, total),
                                       format_bar(cost, total)},
                             .extra_cells = event_cells(report, costs, NULL)};
}

enum { ADDRESS = 3, SIZE, NAME };

static struct text_row function_row(const struct report *report, const struct flat_row *flat_row) {
    const struct function *function = &report->profile->functions.items[flat_row->function];
    struct text_row row = cost_row(report, flat_row->self);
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
    CLEANUP(objects_deinit) struct objects objects;
    objects_init(&objects, report);
    add_event_columns(&table, report, ADDRESS, SELF_COLUMNS);
    struct row_count count = {0};
    array_for_each (object, &objects.groups.rows) {
        if (admit_row(report, &count, object->self[report->event])) {
            struct text_row row = cost_row(report, object->self);
            string_id path = profile->objects.items[object->id].path;
            row.cells[NAME] = must_strdup(path ? profile_text(profile, path) : "(no object)");
            row.style = report->objects_chosen ? STYLE_BOLD : STYLE_PLAIN;
            text_table_add(&table, row);
        }
        for (uint32_t link = objects.first[object->id]; link; link = objects.next[link - 1]) {
            const struct flat_row *row = &report->flat.rows.items[link - 1];
            if (report_has_cost(report, row->self) && admit_row(report, &count, row->self[report->event]))
                text_table_add(&table, function_row(report, row));
        }
    }
    text_table_print(&table, terminal);
    print_footer(report, count, "row", terminal);
}

static json_t *functions_value(const struct report *report, const struct objects *objects, object_id object) {
    json_t *functions = json_array();
    for (uint32_t link = objects->first[object]; link; link = objects->next[link - 1])
        append_value(functions, flat_row_value(report, &report->flat.rows.items[link - 1]));
    return functions;
}

void print_objects_json(struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    CLEANUP(objects_deinit) struct objects objects;
    objects_init(&objects, report);
    struct document document = document_open(report, stream);
    array_for_each (group, &objects.groups.rows) {
        const struct object *object = &profile->objects.items[group->id];
        document_row(
            &document,
            OBJECT_VALUE({"object", string_or_null(profile, object->path)}, {"self", costs_value(profile, group->self)},
                         {"build_id", string_or_null(profile, object->build_id)},
                         {"functions", report->objects_chosen ? functions_value(report, &objects, group->id) : NULL}));
    }
    document_close(&document);
}
