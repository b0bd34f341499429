/* The graph view: as text, a butterfly for each function, with its callers above and its callees below. */
#include "analyse/sites.h"
#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

enum side { CALLERS, CALLEES };

/* Call sites as a linked list for each function, in the order of their rows. Links are a row plus one. */
struct wing {
    uint32_t *first;
    uint32_t *next;
};

static void wing_init(struct wing *wing, const struct report *report, const struct sites *sites, enum side side) {
    wing->first = must_calloc(report->profile->functions.count, sizeof *wing->first);
    wing->next = must_calloc(sites->rows.count, sizeof *wing->next);
    for (size_t link = sites->rows.count; link > 0; link--) {
        const struct site *site = &sites->rows.items[link - 1];
        if (site->calls == ABSENT && !report_has_cost(report, site->costs))
            continue;
        function_id body = side == CALLERS ? site->callee : site->function;
        wing->next[link - 1] = wing->first[body];
        wing->first[body] = link;
    }
}

static void wing_deinit(struct wing *wing) {
    free(wing->first);
    free(wing->next);
}

static struct text_row site_row(const struct report *report, const struct site *site, enum side side) {
    const struct profile *profile = report->profile;
    function_id other = side == CALLERS ? site->function : site->callee;
    int64_t cost = site->costs[report->event];
    return (struct text_row){
        .cells =
            {
                format_cost(profile, report->event, cost),
                format_percent(cost, report->flat.wholes[report->event]),
                NULL,
                calls_cell(report, site->calls),
                per_call_cell(report, cost, site->calls),
                must_asprintf("  %s %s", side == CALLERS ? "<" : ">", function_name(profile, other)),
                short_place(profile, site->file, site->line, profile->functions.items[site->function].object,
                            site->address),
            },
        .extra_cells = event_cells(report, site->costs, NULL),
        .suffix = must_strdup(label_qualifier(&report->labels, other)),
    };
}

static struct text_row body_row(const struct report *report, const struct flat_row *row) {
    const struct profile *profile = report->profile;
    const struct function *function = &profile->functions.items[row->function];
    return (struct text_row){
        .cells =
            {
                format_cost(profile, report->event, row->inclusive[report->event]),
                format_percent(row->inclusive[report->event], report->flat.wholes[report->event]),
                format_percent(row->self[report->event], report->flat.wholes[report->event]),
                calls_cell(report, row->calls),
                per_call_cell(report, row->inclusive[report->event], row->calls),
                must_strdup(function_name(profile, row->function)),
                short_place(profile, function->file, function->line, function->object, 0),
            },
        .extra_cells = event_cells(report, row->inclusive, NULL),
        .suffix = must_strdup(label_qualifier(&report->labels, row->function)),
        .style = STYLE_BOLD,
    };
}

static struct row_count add_butterflies(struct text_table *table, const struct report *report,
                                        const struct sites *sites) {
    CLEANUP(wing_deinit) struct wing callers;
    CLEANUP(wing_deinit) struct wing callees;
    wing_init(&callers, report, sites, CALLERS);
    wing_init(&callees, report, sites, CALLEES);
    struct row_count count = {0};
    array_for_each (row, &report->flat.rows) {
        if (!admit_function(report, &count, row))
            continue;
        if (table->rows.count)
            text_table_add(table, (struct text_row){0});
        for (uint32_t link = callers.first[row->function]; link; link = callers.next[link - 1])
            text_table_add(table, site_row(report, &sites->rows.items[link - 1], CALLERS));
        text_table_add(table, body_row(report, row));
        for (uint32_t link = callees.first[row->function]; link; link = callees.next[link - 1])
            text_table_add(table, site_row(report, &sites->rows.items[link - 1], CALLEES));
    }
    return count;
}

/* Another tool's graph may count a recursive call's cost more than once. */
static void graph_sites_init(struct sites *sites, const struct report *report, enum site_selection selection) {
    sites_init(sites, report->profile, selection);
    array_for_each (site, &sites->rows)
        for (event_id event = 0; event < report->profile->events.count; event++)
            cost_cap(&site->costs[event], report->flat.wholes[event]);
    if (report->profile->events.count)
        sites_sort(sites, report->event);
}

void print_graph_text(struct report *report, const struct terminal *terminal) {
    if (!print_header(report, terminal))
        return;
    CLEANUP_SITES struct sites sites;
    graph_sites_init(&sites, report, CALLS_BY_LINE);
    report_sort_functions(report, SORT_INCLUSIVE);

    CLEANUP_FREE char *inclusive_title = cost_title(report, "Inclusive");
    const struct text_column columns[] = {
        {.title = inclusive_title, .drop_order = 1},
        {.title = "Incl."},
        {.title = "Self", .drop_order = 2},
        {.title = "Calls", .drop_order = 4},
        {.title = "Per call", .drop_order = 3},
        {.title = "< Caller, > Callee", .left_aligned = true, .flexible = true},
        {.title = "Where", .left_aligned = true, .drop_order = 3, .style = STYLE_DIM},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    add_event_columns(&table, report, 3, INCLUSIVE_COLUMNS);
    struct row_count count = add_butterflies(&table, report, &sites);
    text_table_print(&table, terminal);
    print_footer(report, count, "function", terminal);
}

static json_t *site_value(const struct profile *profile, const struct site *site) {
    return OBJECT_VALUE({"caller", text_value(function_name(profile, site->function))},
                        {"callee", text_value(function_name(profile, site->callee))},
                        {"file", string_or_null(profile, site->file)}, {"line", positive_or_null(site->line)},
                        {"calls", count_or_null(site->calls)}, {"inclusive", costs_value(profile, site->costs)},
                        {"caller_id", json_integer(site->function)}, {"callee_id", json_integer(site->callee)},
                        {"address", address_or_null(site->address)});
}

void print_graph_json(struct report *report, FILE *stream) {
    CLEANUP_SITES struct sites sites;
    graph_sites_init(&sites, report, CALLS_BY_ADDRESS);
    struct document document = document_open(report, stream);
    array_for_each (site, &sites.rows)
        if ((report_shows(report, site->function) || report_shows(report, site->callee)) && !ferror(stream))
            document_row(&document, site_value(report->profile, site));
    document_close(&document);
}
