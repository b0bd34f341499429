#include "analyse/tree_estimate.h"

#include "analyse/sites.h"
#include "base/memory.h"

/* Bounds the tree where the costs of calls contradict each other. */
enum { MOST_NODES = 4 << 20 };

struct vertex {
    const struct flat_row *row;
    ARRAY(const struct site *) edges; /* that lead away from the root */
    bool on_path;
};

struct estimator {
    struct tree *tree;
    const struct flat *flat;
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

/* Between zero and `most`; but where costs can be negative a part may pass its whole, and only 100% bounds it. */
static int64_t bounded(const struct estimator *estimator, event_id event, __int128 cost, int64_t most) {
    int64_t least = 0;
    if (flat_has_negatives(estimator->flat, event)) {
        most = estimator->flat->wholes[event];
        least = -most;
    }
    return cost < least ? least : cost > most ? most : (int64_t)cost;
}

/* The share of `cost` that `part` is of `whole`. */
static int64_t share_of(const struct estimator *estimator, event_id event, int64_t cost, int64_t part, int64_t whole) {
    if (!cost_or_zero(whole))
        return 0;
    __int128 product = (__int128)cost * cost_or_zero(part);
    return bounded(estimator, event, (product + (product < 0 ? -1 : 1) * (llabs(whole) / 2)) / whole, cost);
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
            costs[event] = bounded(estimator, event,
                                   estimator->direction == TOP_DOWN ? cost_or_zero(row->inclusive[event]) - costs[event]
                                                                    : cost_or_zero(row->self[event]),
                                   flat->wholes[event]);
        if (!costs[estimator->event])
            continue;
        uint32_t root = tree_child(tree, 0, row->function);
        for (event_id event = 0; event < tree->events; event++)
            tree_inclusive(tree, root)[event] = costs[event];
    }
}

static void expand(struct estimator *estimator, uint32_t node) {
    struct tree *tree = estimator->tree;
    const struct vertex *vertex = &estimator->vertices.items[tree->nodes.items[node].function];
    array_for_each (edge, &vertex->edges) {
        const struct site *site = *edge;
        function_id other = estimator->direction == TOP_DOWN ? site->callee : site->function;
        if (estimator->vertices.items[other].on_path)
            continue;
        uint32_t child = tree_child(tree, node, other);
        for (event_id event = 0; event < tree->events; event++) {
            int64_t whole = tree_inclusive(tree, node)[event];
            int64_t sum = tree_inclusive(tree, child)[event] +
                          share_of(estimator, event, whole, site->costs[event], vertex->row->inclusive[event]);
            tree_inclusive(tree, child)[event] = bounded(estimator, event, sum, whole);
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
            tree_self(tree, id)[event] = share_of(estimator, event, cost, row->self[event], row->inclusive[event]);
        else if (!node->parent)
            tree_self(tree, id)[event] = cost;
    }
}

/* Depth first, so that it is known at once which functions are on the path. */
static void grow(struct estimator *estimator, int64_t least) {
    struct tree *tree = estimator->tree;
    CLEANUP_ARRAY ARRAY(uint32_t) pending = {0};
    CLEANUP_ARRAY ARRAY(function_id) path = {0};
    for (uint32_t queued = 1;;) {
        while (queued < tree->nodes.count)
            array_push(&pending, queued++);
        if (!pending.count)
            return;
        uint32_t id = pending.items[--pending.count];
        struct tree_node node = tree->nodes.items[id];
        while (path.count > node.depth)
            estimator->vertices.items[path.items[--path.count]].on_path = false;
        array_push(&path, node.function);
        estimator->vertices.items[node.function].on_path = true;
        set_self_cost(estimator, id);
        if (llabs(tree_inclusive(tree, id)[estimator->event]) >= least && tree->nodes.count < MOST_NODES)
            expand(estimator, id);
    }
}

void tree_estimate(struct tree *tree, const struct profile *profile, const struct flat *flat, event_id event,
                   enum tree_direction direction) {
    CLEANUP(estimator_deinit)
    struct estimator estimator = {.tree = tree, .flat = flat, .event = event, .direction = direction};
    sites_init(&estimator.sites, profile, CALLS_BY_LINE);
    array_resize(&estimator.vertices, profile->functions.count);
    array_for_each (row, &flat->rows)
        estimator.vertices.items[row->function].row = row;
    array_for_each (site, &estimator.sites.rows)
        if (cost_or_zero(site->costs[event]))
            array_push(&estimator.vertices.items[direction == TOP_DOWN ? site->function : site->callee].edges, site);
    add_roots(&estimator, flat);
    int64_t resolution = flat->wholes[event] / TREE_ESTIMATE_RESOLUTION + 1;
    grow(&estimator, tree->least > resolution ? tree->least : resolution);
}
