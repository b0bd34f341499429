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

static void put_in_order(struct tree *tree, event_id event);

/* What a node on the source's path changed of the folded path. */
struct fold_step {
    uint32_t node;
    uint32_t depth; /* in the folded path, from 1 */
    uint32_t old_row;
    uint32_t old_depth;
};

/* Copies self costs to a tree in which a call to a function that is on the path goes back to it. */
static void fold_recursion(struct tree *folded, const struct tree *source, size_t functions) {
    CLEANUP_FREE uint32_t *path = must_calloc(source->nodes.count + 1, sizeof *path);
    CLEANUP_FREE uint32_t *depths = must_calloc(functions, sizeof *depths); /* stale unless the path agrees */
    CLEANUP_ARRAY ARRAY(struct fold_step) steps = {0};
    array_for_each (id, &source->order) {
        const struct tree_node *node = &source->nodes.items[*id];
        while (steps.count > node->depth) {
            const struct fold_step *step = &steps.items[--steps.count];
            path[step->depth] = step->old_row;
            depths[source->nodes.items[step->node].function] = step->old_depth;
        }
        uint32_t above = steps.count ? steps.items[steps.count - 1].depth : 0;
        uint32_t known = depths[node->function];
        bool on_path = known && known <= above && folded->nodes.items[path[known]].function == node->function;
        uint32_t depth = on_path ? known : above + 1;
        array_push(&steps, (struct fold_step){*id, depth, path[depth], known});
        path[depth] = tree_child(folded, path[depth - 1], node->function);
        depths[node->function] = depth;
        add_costs(folded, tree_self(folded, path[depth]), tree_self(source, *id));
    }
}

static bool has_self_cost(const struct tree *tree, uint32_t node) {
    for (size_t event = 0; event < tree->events; event++)
        if (tree_self(tree, node)[event])
            return true;
    return false;
}

/* A stack on its way from its innermost frame to its outermost. */
struct climber {
    uint32_t leaf;
    uint32_t frame;
    uint32_t row;
};

/* A level at a time, so that a row's cost is known before the rows under it are built. */
static void add_inverted_stacks(struct tree *tree, const struct profile *profile, event_id event) {
    CLEANUP_TREE struct tree top_down = empty_tree(tree->events);
    CLEANUP_TREE struct tree folded = empty_tree(tree->events);
    add_stacks(&top_down, profile);
    put_in_order(&top_down, event);
    fold_recursion(&folded, &top_down, profile->functions.count);
    CLEANUP_ARRAY ARRAY(struct climber) climbers = {0};
    for (uint32_t leaf = 1; leaf < folded.nodes.count; leaf++)
        if (has_self_cost(&folded, leaf))
            array_push(&climbers, (struct climber){leaf, leaf, 0});
    while (climbers.count) {
        array_for_each (climber, &climbers) {
            climber->row = tree_child(tree, climber->row, folded.nodes.items[climber->frame].function);
            add_costs(tree, tree_inclusive(tree, climber->row), tree_self(&folded, climber->leaf));
            if (climber->frame == climber->leaf)
                add_costs(tree, tree_self(tree, climber->row), tree_self(&folded, climber->leaf));
            climber->frame = folded.nodes.items[climber->frame].parent;
        }
        size_t kept = 0;
        array_for_each (climber, &climbers)
            if (climber->frame && llabs(tree_inclusive(tree, climber->row)[event]) >= tree->least)
                climbers.items[kept++] = *climber;
        climbers.count = kept;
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
    int order = COMPARE(llabs(tree_inclusive(ranking->tree, right)[ranking->event]),
                        llabs(tree_inclusive(ranking->tree, left)[ranking->event]));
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
               enum tree_direction direction, int64_t least) {
    *tree = empty_tree(profile->events.count);
    tree->least = least;
    if (!tree->events)
        return;
    tree->estimated = profile->self_costs.by_event[event].count > 0;
    if (tree->estimated)
        tree_estimate(tree, profile, flat, event, direction);
    else if (direction == TOP_DOWN)
        add_stacks(tree, profile);
    else
        add_inverted_stacks(tree, profile, event);
    put_in_order(tree, event);
}
