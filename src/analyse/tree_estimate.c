#include "analyse/tree_estimate.h"

#include "analyse/sites.h"
#include "base/memory.h"

/* Bounds the tree where the costs of calls contradict each other. */
enum { MOST_NODES = 4 << 20 };

struct vertex {
    const struct flat_row *row;
    ARRAY(const struct site *) edges; /* that lead away from the root */
};

struct estimator {
    struct tree *tree;
    event_id event;
    enum tree_direction direction;
    struct sites sites;
    ARRAY(struct vertex) vertices; /* by function */
};

static void estimator_deinit(struct estimator *estimator) {
    sites_deinit(&estimator->sites);
    array_for_each (vertex, &estimator->vertices)
        array_deinit(&vertex->edges);
    array_deinit(&estimator->vertices);
}

/* The share of `cost` that `part` is of `whole`, and never more than all of it. */
static int64_t share_of(int64_t cost, int64_t part, int64_t whole) {
    if (cost <= 0 || part <= 0 || whole <= 0)
        return 0;
    return part >= whole ? cost : (int64_t)(((__int128)cost * part + whole / 2) / whole);
}

/* Top-down, a root has what its callers do not account for. */
static void add_roots(struct estimator *estimator, const struct flat *flat) {
    struct tree *tree = estimator->tree;
    CLEANUP_FREE int64_t *incoming = must_calloc(estimator->vertices.count * tree->events, sizeof *incoming);
    array_for_each (site, &estimator->sites.rows)
        for (event_id event = 0; event < tree->events && site->callee != site->function; event++)
            incoming[site->callee * tree->events + event] += cost_or_zero(site->costs[event]);
    array_for_each (row, &flat->rows) {
        int64_t *costs = &incoming[row->function * tree->events];
        for (event_id event = 0; event < tree->events; event++)
            costs[event] = estimator->direction == TOP_DOWN ? cost_or_zero(row->inclusive[event]) - costs[event]
                                                            : cost_or_zero(row->self[event]);
        if (costs[estimator->event] <= 0)
            continue;
        uint32_t root = tree_child(tree, 0, row->function);
        for (event_id event = 0; event < tree->events; event++)
            tree_inclusive(tree, root)[event] = costs[event] > 0 ? costs[event] : 0;
    }
}

static void expand(struct estimator *estimator, uint32_t node) {
    struct tree *tree = estimator->tree;
    const struct vertex *vertex = &estimator->vertices.items[tree->nodes.items[node].function];
    array_for_each (edge, &vertex->edges) {
        const struct site *site = *edge;
        function_id other = estimator->direction == TOP_DOWN ? site->callee : site->function;
        if (tree_find_on_path(tree, node, other))
            continue;
        uint32_t child = tree_child(tree, node, other);
        for (event_id event = 0; event < tree->events; event++) {
            int64_t whole = tree_inclusive(tree, node)[event];
            int64_t sum =
                tree_inclusive(tree, child)[event] + share_of(whole, site->costs[event], vertex->row->inclusive[event]);
            tree_inclusive(tree, child)[event] = sum < whole ? sum : whole;
        }
    }
}

static void set_self_cost(const struct estimator *estimator, uint32_t id) {
    const struct tree *tree = estimator->tree;
    const struct tree_node *node = &tree->nodes.items[id];
    const struct flat_row *row = estimator->vertices.items[node->function].row;
    for (event_id event = 0; event < tree->events; event++) {
        int64_t cost = tree_inclusive(tree, id)[event];
        if (estimator->direction == TOP_DOWN)
            tree_self(tree, id)[event] = share_of(cost, row->self[event], row->inclusive[event]);
        else if (!node->parent)
            tree_self(tree, id)[event] = cost;
    }
}

void tree_estimate(struct tree *tree, const struct profile *profile, const struct flat *flat, event_id event,
                   enum tree_direction direction) {
    CLEANUP(estimator_deinit) struct estimator estimator = {.tree = tree, .event = event, .direction = direction};
    sites_init(&estimator.sites, profile, CALLS_BY_LINE);
    array_resize(&estimator.vertices, profile->functions.count);
    array_for_each (row, &flat->rows)
        estimator.vertices.items[row->function].row = row;
    array_for_each (site, &estimator.sites.rows)
        if (site->costs[event] > 0)
            array_push(&estimator.vertices.items[direction == TOP_DOWN ? site->function : site->callee].edges, site);
    add_roots(&estimator, flat);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        set_self_cost(&estimator, node);
        if (tree_inclusive(tree, node)[event] > flat->totals[event] / TREE_ESTIMATE_RESOLUTION &&
            tree->nodes.count < MOST_NODES)
            expand(&estimator, node);
    }
}
