#include "analyse/tree.h"

#include "analyse/stacks.h"
#include "analyse/tree_estimate.h"
#include "base/memory.h"

static struct tree empty_tree(size_t events) {
    struct tree tree = {.events = events};
    array_resize(&tree.nodes, 1);
    array_resize(&tree.costs, 2 * events);
    return tree;
}

void tree_deinit(struct tree *tree) {
    array_deinit(&tree->nodes);
    array_deinit(&tree->order);
    array_deinit(&tree->costs);
    map_deinit(&tree->children);
}

uint32_t tree_child(struct tree *tree, uint32_t parent, function_id function) {
    uint32_t child = map_get_or_set(&tree->children, map_pair_key(parent, function), tree->nodes.count);
    if (child == tree->nodes.count) {
        uint32_t depth = parent ? tree->nodes.items[parent].depth + 1 : 0;
        array_push(&tree->nodes, (struct tree_node){parent, function, depth, 1});
        array_resize(&tree->costs, 2 * tree->events * tree->nodes.count);
    }
    return child;
}

uint32_t tree_find_on_path(const struct tree *tree, uint32_t node, function_id function) {
    while (node && tree->nodes.items[node].function != function)
        node = tree->nodes.items[node].parent;
    return node;
}

static void add_costs(const struct tree *tree, int64_t *sums, const int64_t *costs) {
    for (size_t event = 0; event < tree->events; event++)
        sums[event] += costs[event];
}

static void add_stacks(struct tree *tree, const struct profile *profile) {
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init(&costs, profile);
    CLEANUP_FREE uint32_t *rows = must_calloc(profile->nodes.count, sizeof *rows);
    CLEANUP_FREE uint32_t *levels = must_calloc(profile->nodes.count, sizeof *levels);
    for (node_id node = 0; node < profile->nodes.count; node++) {
        if (!costs.sampled.items[node])
            continue;
        node_id parent = profile->nodes.items[node].parent;
        function_id function = node_function(profile, node);
        bool calls_itself = parent && node_function(profile, parent) == function;
        rows[node] = calls_itself ? rows[parent] : tree_child(tree, parent ? rows[parent] : 0, function);
        levels[node] = calls_itself ? levels[parent] + 1 : 1;
        if (levels[node] > tree->nodes.items[rows[node]].levels)
            tree->nodes.items[rows[node]].levels = levels[node];
        for (event_id event = 0; event < tree->events; event++)
            tree_self(tree, rows[node])[event] += cost_or_zero(cost_at(&costs.self, event, node));
    }
    for (size_t row = tree->nodes.count - 1; row > 0; row--) {
        add_costs(tree, tree_inclusive(tree, row), tree_self(tree, row));
        add_costs(tree, tree_inclusive(tree, tree->nodes.items[row].parent), tree_inclusive(tree, row));
    }
}

/* Copies self costs to a tree in which a call to a function that is on the path goes back to it. */
static void fold_recursion(struct tree *folded, const struct tree *source) {
    CLEANUP_FREE uint32_t *rows = must_calloc(source->nodes.count, sizeof *rows);
    for (size_t id = 1; id < source->nodes.count; id++) {
        const struct tree_node *node = &source->nodes.items[id];
        uint32_t parent = rows[node->parent];
        rows[id] = tree_find_on_path(folded, parent, node->function) ?: tree_child(folded, parent, node->function);
        add_costs(folded, tree_self(folded, rows[id]), tree_self(source, id));
    }
}

static bool has_self_cost(const struct tree *tree, uint32_t node) {
    for (size_t event = 0; event < tree->events; event++)
        if (tree_self(tree, node)[event])
            return true;
    return false;
}

static void add_inverted_stacks(struct tree *tree, const struct profile *profile) {
    CLEANUP_TREE struct tree top_down = empty_tree(tree->events);
    CLEANUP_TREE struct tree folded = empty_tree(tree->events);
    add_stacks(&top_down, profile);
    fold_recursion(&folded, &top_down);
    for (uint32_t leaf = 1; leaf < folded.nodes.count; leaf++) {
        if (!has_self_cost(&folded, leaf))
            continue;
        uint32_t row = 0;
        for (uint32_t frame = leaf; frame; frame = folded.nodes.items[frame].parent) {
            row = tree_child(tree, row, folded.nodes.items[frame].function);
            add_costs(tree, tree_inclusive(tree, row), tree_self(&folded, leaf));
            if (frame == leaf)
                add_costs(tree, tree_self(tree, row), tree_self(&folded, leaf));
        }
    }
}

struct ranking {
    const struct tree *tree;
    event_id event;
};

static int compare_nodes(const void *left_id, const void *right_id, void *context) {
    const struct ranking *ranking = context;
    uint32_t left = *(const uint32_t *)left_id;
    uint32_t right = *(const uint32_t *)right_id;
    int order = COMPARE(tree_inclusive(ranking->tree, right)[ranking->event],
                        tree_inclusive(ranking->tree, left)[ranking->event]);
    return order ?: COMPARE(left, right);
}

static void put_in_order(struct tree *tree, event_id event) {
    size_t count = tree->nodes.count;
    CLEANUP_FREE uint32_t *ranked = must_calloc(count, sizeof *ranked);
    for (uint32_t node = 0; node < count; node++)
        ranked[node] = node;
    qsort_r(ranked + 1, count - 1, sizeof *ranked, compare_nodes, &(struct ranking){tree, event});
    CLEANUP_FREE uint32_t *next_child = must_calloc(count, sizeof *next_child);
    CLEANUP_FREE uint32_t *sibling = must_calloc(count, sizeof *sibling);
    for (size_t rank = count - 1; rank > 0; rank--) {
        uint32_t parent = tree->nodes.items[ranked[rank]].parent;
        sibling[ranked[rank]] = next_child[parent];
        next_child[parent] = ranked[rank];
    }
    for (uint32_t node = 0; node || next_child[node];) {
        uint32_t child = next_child[node];
        if (child) {
            next_child[node] = sibling[child];
            array_push(&tree->order, child);
        }
        node = child ?: tree->nodes.items[node].parent;
    }
}

void tree_init(struct tree *tree, const struct profile *profile, const struct flat *flat, event_id event,
               enum tree_direction direction) {
    *tree = empty_tree(profile->events.count);
    if (!tree->events)
        return;
    tree->estimated = profile->self_costs.by_event[event].count > 0;
    if (tree->estimated)
        tree_estimate(tree, profile, flat, event, direction);
    else if (direction == TOP_DOWN)
        add_stacks(tree, profile);
    else
        add_inverted_stacks(tree, profile);
    put_in_order(tree, event);
}
