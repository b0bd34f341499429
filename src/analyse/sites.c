#include "analyse/sites.h"

#include "analyse/stacks.h"
#include "base/memory.h"

/* One fact's share of a site. */
struct term {
    struct site site;
    const struct cost_columns *costs;
    size_t row;
};

struct terms {
    const struct profile *profile;
    enum site_selection selection;
    ARRAY(struct term) list;
};

static void add_term(struct terms *terms, location_id where, function_id callee, int64_t calls,
                     const struct cost_columns *costs, size_t row) {
    if (callee == NO_CALLEE && terms->selection < SELF_AND_CALLS)
        return;
    const struct location *location = &terms->profile->locations.items[where];
    bool is_by_line =
        terms->selection == SELF_AND_CALLS_BY_LINE || (terms->selection == CALLS_BY_LINE && location->line);
    uint64_t address = is_by_line ? 0 : location->address;
    struct site site = {address, location->function, location->file, location->line, callee, calls, NULL};
    array_push(&terms->list, (struct term){site, costs, row});
}

static void add_graph_terms(struct terms *terms) {
    const struct profile *profile = terms->profile;
    for (size_t row = 0; row < profile->selves.count; row++)
        add_term(terms, profile->selves.items[row].location, NO_CALLEE, ABSENT, &profile->self_costs, row);
    for (size_t row = 0; row < profile->calls.count; row++) {
        const struct call *call = &profile->calls.items[row];
        add_term(terms, call->site, profile->locations.items[call->target].function, call->count, &profile->call_costs,
                 row);
    }
}

static void add_stack_terms(struct terms *terms, const struct node_costs *costs) {
    const struct profile *profile = terms->profile;
    for (node_id id = 0; id < profile->nodes.count; id++) {
        const struct stack_node *node = &profile->nodes.items[id];
        if (!costs->sampled.items[id])
            continue;
        add_term(terms, node->location, NO_CALLEE, ABSENT, &costs->self, id);
        if (node->parent)
            add_term(terms, profile->nodes.items[node->parent].location, node_function(profile, id), ABSENT,
                     &costs->inclusive, id);
    }
}

static int compare_places(const struct site *left, const struct site *right) {
    const uint64_t keys[][2] = {
        {left->function, right->function},
        {left->address, right->address},
        {left->file, right->file},
        {left->line, right->line},
        {left->callee != NO_CALLEE, right->callee != NO_CALLEE},
        {left->callee, right->callee},
    };
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return COMPARE(keys[i][0], keys[i][1]);
    return 0;
}

static int compare_terms(const void *left, const void *right) {
    return compare_places(&((const struct term *)left)->site, &((const struct term *)right)->site);
}

static void sum_terms(struct sites *sites, const struct terms *terms) {
    size_t events = terms->profile->events.count;
    sites->storage = must_reallocarray(NULL, terms->list.count * events, sizeof *sites->storage);
    struct site *site = NULL;
    array_for_each (term, &terms->list) {
        bool first = !site || compare_places(site, &term->site) != 0;
        if (first) {
            size_t row = array_push(&sites->rows, term->site);
            site = &sites->rows.items[row];
            site->costs = sites->storage + row * events;
        } else {
            site->calls = cost_add(site->calls, term->site.calls);
        }
        for (event_id event = 0; event < events; event++)
            site->costs[event] = cost_add(first ? ABSENT : site->costs[event], cost_at(term->costs, event, term->row));
    }
}

void sites_init(struct sites *sites, const struct profile *profile, enum site_selection selection) {
    *sites = (struct sites){0};
    CLEANUP_NODE_COSTS struct node_costs node_costs;
    node_costs_init(&node_costs, profile);
    struct terms terms = {.profile = profile, .selection = selection};
    add_graph_terms(&terms);
    add_stack_terms(&terms, &node_costs);
    array_sort(&terms.list, compare_terms);
    sum_terms(sites, &terms);
    array_deinit(&terms.list);
}

void sites_deinit(struct sites *sites) {
    array_deinit(&sites->rows);
    free(sites->storage);
}

static int compare_costs(const void *left_site, const void *right_site, void *context) {
    const struct site *left = left_site;
    const struct site *right = right_site;
    event_id event = *(const event_id *)context;
    int order = COMPARE(right->costs[event], left->costs[event]) ?: COMPARE(right->calls, left->calls);
    return order ?: compare_places(left, right);
}

void sites_sort(struct sites *sites, event_id event) {
    if (sites->rows.count)
        qsort_r(sites->rows.items, sites->rows.count, sizeof *sites->rows.items, compare_costs, &event);
}
