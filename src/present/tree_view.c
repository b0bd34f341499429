/* The tree view: a row for each chain of calls, indented by its depth. */
#include <inttypes.h>

#include "base/memory.h"
#include "present/json.h"
#include "present/numbers.h"
#include "present/table.h"
#include "present/views.h"

/* Deeper rows give their depth as a number, so that the text does not grow with its square. */
enum { DEEPEST_INDENT = 40 };

#define USUAL_THRESHOLD 0.5

static void report_tree_init(struct tree *tree, struct report *report, int64_t least) {
    tree_init(tree, report->profile, &report->flat, report->event, report->direction, least);
    if (tree->estimated)
        array_push(&report->warnings, must_strdup("this tree is an estimate: the profile has calls but no stacks, so "
                                                  "a function's cost is divided alike under each of its callers"));
}

/* For each node, whether it is on a chain through a chosen function. Bottom-up, that must be the chain's root. */
static bool *find_chosen_nodes(const struct report *report, const struct tree *tree) {
    bool *chosen = must_calloc(tree->nodes.count, sizeof *chosen);
    for (size_t id = 1; id < tree->nodes.count; id++) {
        const struct tree_node *node = &tree->nodes.items[id];
        chosen[id] = chosen[node->parent] ||
                     ((report->direction == TOP_DOWN || !node->parent) && report_shows(report, node->function));
    }
    for (size_t id = tree->nodes.count - 1; id > 0; id--)
        chosen[tree->nodes.items[id].parent] |= chosen[id];
    return chosen;
}

/* A tree is made from one family of facts, and knows nothing of the other's events. */
static char **tree_event_cells(const struct report *report, const struct tree *tree, uint32_t id) {
    int64_t costs[PROFILE_MAX_EVENTS];
    array_for_each (event, &report->beside) {
        bool in_graph = report->profile->self_costs.by_event[*event].count > 0;
        costs[*event] = in_graph == tree->estimated ? tree_inclusive(tree, id)[*event] : ABSENT;
    }
    return event_cells(report, costs, NULL);
}

static struct text_row tree_text_row(const struct report *report, const struct tree *tree, uint32_t id,
                                     size_t deepest) {
    const struct profile *profile = report->profile;
    const struct tree_node *node = &tree->nodes.items[id];
    const struct function *function = &profile->functions.items[node->function];
    int64_t total = report->flat.wholes[report->event];
    int64_t self = tree_self(tree, id)[report->event];
    int64_t inclusive = tree_inclusive(tree, id)[report->event];
    const char *mark = report->direction == BOTTOM_UP && node->parent ? "< " : "";
    const char *name = function_name(profile, node->function);
    const char *qualifier = label_qualifier(&report->labels, node->function);
    CLEANUP_FREE char *levels = format_count(node->levels);
    return (struct text_row){
        .cells =
            {
                format_cost(profile, report->event, inclusive),
                format_percent(inclusive, total),
                self && report->direction == TOP_DOWN ? format_percent(self, total) : NULL,
                node->depth > deepest ? must_asprintf("[%" PRIu32 "] %s%s", node->depth, mark, name)
                                      : must_asprintf("%s%s", mark, name),
                short_place(profile, function->file, function->line, function->object, 0),
            },
        .extra_cells = tree_event_cells(report, tree, id),
        .suffix = node->levels > 1 ? must_asprintf("%s (%s deep)", qualifier, levels) : must_strdup(qualifier),
        .indent = node->depth < deepest ? node->depth : deepest,
        .style = report->direction == BOTTOM_UP && !node->parent ? STYLE_BOLD : STYLE_PLAIN,
    };
}

static void widen_shallow_indents(struct text_table *table, size_t widest) {
    array_for_each (row, &table->rows)
        if (2 * row->indent > widest)
            return;
    array_for_each (row, &table->rows)
        row->indent *= 2;
}

static void print_tree_table(const struct report *report, const struct tree *tree, const struct terminal *terminal) {
    bool top_down = report->direction == TOP_DOWN;
    CLEANUP_FREE char *title = cost_title(report, top_down ? "Inclusive" : "Self");
    const struct text_column columns[] = {
        {.title = title, .drop_order = 2},
        {.title = top_down ? "Incl." : "Self"},
        {.title = "Self", .drop_order = 3},
        {.title = top_down ? "Function" : "Function, < Caller", .left_aligned = true, .flexible = true},
        {.title = "Source", .left_aligned = true, .drop_order = 1, .style = STYLE_DIM},
    };
    CLEANUP_TEXT_TABLE struct text_table table = {.columns = columns, .column_count = LENGTH_OF(columns)};
    CLEANUP_FREE bool *chosen = find_chosen_nodes(report, tree);
    size_t deepest = terminal->width ? terminal->width / 4 : DEEPEST_INDENT;
    add_event_columns(&table, report, 3, top_down ? INCLUSIVE_COLUMNS : SELF_COLUMNS);
    struct row_count count = {0};
    /* Where costs cancel out, a row can be smaller than one under it, which still needs it. */
    CLEANUP_FREE int64_t *sizes = must_calloc(tree->nodes.count, sizeof *sizes);
    for (size_t id = tree->nodes.count - 1; id > 0; id--) {
        int64_t size = llabs(tree_inclusive(tree, id)[report->event]);
        sizes[id] = size > sizes[id] ? size : sizes[id];
        int64_t *above = &sizes[tree->nodes.items[id].parent];
        *above = sizes[id] > *above ? sizes[id] : *above;
    }
    array_for_each (id, &tree->order)
        if (chosen[*id] && (sizes[*id] || report_has_cost(report, tree_inclusive(tree, *id))) &&
            admit_row(report, &count, sizes[*id]))
            text_table_add(&table, tree_text_row(report, tree, *id, deepest));
    widen_shallow_indents(&table, deepest);
    text_table_print(&table, terminal);
    /* The rows under those that were pruned were never built. */
    print_footer(report, count, top_down && !tree->estimated ? "row" : "subtree", terminal);
}

void print_tree_text(struct report *report, const struct terminal *terminal) {
    if (report->threshold < 0)
        report->threshold = USUAL_THRESHOLD;
    CLEANUP_TREE struct tree tree;
    report_tree_init(&tree, report, report_least_cost(report));
    if (print_header(report, terminal))
        print_tree_table(report, &tree, terminal);
}

void print_tree_json(struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    CLEANUP_TREE struct tree tree;
    report_tree_init(&tree, report, 0);
    CLEANUP_FREE bool *chosen = find_chosen_nodes(report, &tree);
    struct document document = document_open(report, stream);
    document_member(&document, "estimated", json_boolean(tree.estimated));
    array_for_each (id, &tree.order) {
        const struct tree_node *node = &tree.nodes.items[*id];
        if (chosen[*id] && !ferror(stream))
            document_row(&document,
                         OBJECT_VALUE({"name", text_value(function_name(profile, node->function))},
                                      {"depth", json_integer(node->depth)},
                                      {"self", costs_value(profile, tree_self(&tree, *id))},
                                      {"inclusive", costs_value(profile, tree_inclusive(&tree, *id))},
                                      {"id", json_integer(node->function)}, {"levels", json_integer(node->levels)}));
    }
    document_close(&document);
}
