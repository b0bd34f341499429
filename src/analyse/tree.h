/* The call tree, by function. Nothing here recurses, so a stack may be of any depth.
 *
 * Top-down, a row is a chain of calls from a thread's first function, and a function that calls itself directly is one
 * row. Bottom-up, a root is a function with self cost, and the rows under it divide that cost among its callers, then
 * theirs. There all recursion is folded into the outermost activation, or the tree could grow with the square of the
 * depth. */
#pragma once

#include "analyse/flat.h"

#define CLEANUP_TREE CLEANUP(tree_deinit)

enum tree_direction { TOP_DOWN, BOTTOM_UP };

struct tree_node {
    uint32_t parent; /* a lower id; 0 for a root */
    function_id function;
    uint32_t depth;  /* 0 for a root */
    uint32_t levels; /* the most nested activations that it stands for */
};

struct tree {
    ARRAY(struct tree_node) nodes; /* node 0 is above the roots */
    ARRAY(uint32_t) order;         /* depth first, the costliest child first */
    bool estimated;                /* from call edges, since the profile has no stacks of the event */
    int64_t least;
    size_t events;
    ARRAY(int64_t) costs;
    struct map children; /* by parent and function */
};

/* A row that costs less than `least` may lack the rows under it. That saves building what will not be shown. */
void tree_init(struct tree *tree, const struct profile *profile, const struct flat *flat, event_id event,
               enum tree_direction direction, int64_t least);
void tree_deinit(struct tree *tree);

/* Both are by event, and move when the tree grows. Bottom-up, only roots have self cost. */
static inline int64_t *tree_self(const struct tree *tree, uint32_t node) {
    return tree->costs.items + 2 * tree->events * node;
}

static inline int64_t *tree_inclusive(const struct tree *tree, uint32_t node) {
    return tree_self(tree, node) + tree->events;
}

/* For the two ways of building one. */

/* Adds the child, with no cost, if it is new. */
uint32_t tree_child(struct tree *tree, uint32_t parent, function_id function);
