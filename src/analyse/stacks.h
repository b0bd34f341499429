/* Samples summed over the prefix tree, in time that follows its size and not its depth. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_NODE_COSTS CLEANUP(node_costs_deinit)

/* Rows are nodes. Both costs are ABSENT for a node with no sample at or below it. */
struct node_costs {
    struct cost_columns self;
    /* The subtree's cost where the node is its function's outermost activation, and 0 elsewhere. */
    struct cost_columns inclusive;
    ARRAY(bool) sampled; /* whether there is a sample at or below it */
};

void node_costs_init(struct node_costs *costs, const struct profile *profile);
/* The same for items other than functions: `items` is by location, and each is below `item_count`. */
void node_costs_init_by(struct node_costs *costs, const struct profile *profile, const uint32_t *items,
                        size_t item_count);
void node_costs_deinit(struct node_costs *costs);

static inline function_id node_function(const struct profile *profile, node_id node) {
    return profile->locations.items[profile->nodes.items[node].location].function;
}
