#include "analyse/stacks.h"

#include "base/memory.h"

/* For each node, whether its item is already on the stack above it. The caller frees the result. */
static bool *find_recursive_nodes(const struct profile *profile, const uint32_t *items, size_t item_count) {
    size_t count = profile->nodes.count;
    CLEANUP_FREE node_id *next_child = must_calloc(count, sizeof *next_child);
    CLEANUP_FREE node_id *sibling = must_calloc(count, sizeof *sibling);
    for (node_id node = 1; node < count; node++) {
        node_id parent = profile->nodes.items[node].parent;
        sibling[node] = next_child[parent];
        next_child[parent] = node;
    }

    CLEANUP_FREE uint32_t *activations = must_calloc(item_count, sizeof *activations);
    bool *recursive = must_calloc(count, sizeof *recursive);
    for (node_id node = 0; node || next_child[node];) {
        node_id child = next_child[node];
        if (child) {
            next_child[node] = sibling[child];
            recursive[child] = activations[items[profile->nodes.items[child].location]]++ > 0;
            node = child;
        } else {
            activations[items[profile->nodes.items[node].location]]--;
            node = profile->nodes.items[node].parent;
        }
    }
    return recursive;
}

static void sum_event(struct node_costs *costs, const struct profile *profile, event_id event, const bool *recursive) {
    size_t count = profile->nodes.count;
    array_resize(&costs->self.by_event[event], count);
    array_resize(&costs->inclusive.by_event[event], count);
    int64_t *self = costs->self.by_event[event].items;
    int64_t *inclusive = costs->inclusive.by_event[event].items;
    for (size_t node = 0; node < count; node++)
        self[node] = inclusive[node] = ABSENT;
    for (size_t row = 0; row < profile->samples.count; row++) {
        node_id node = profile->samples.items[row].node;
        self[node] = cost_add(self[node], cost_at(&profile->sample_costs, event, row));
    }
    for (size_t node = count - 1; node > 0; node--) {
        int64_t subtree = cost_add(inclusive[node], self[node]);
        node_id parent = profile->nodes.items[node].parent;
        inclusive[parent] = cost_add(inclusive[parent], subtree);
        inclusive[node] = recursive[node] && subtree != ABSENT ? 0 : subtree;
    }
    /* Node 0 is no frame of other stacks. Its own samples have no stack, and go to the unknown function. */
    inclusive[0] = self[0];
}

void node_costs_init(struct node_costs *costs, const struct profile *profile) {
    CLEANUP_FREE function_id *functions = must_calloc(profile->locations.count, sizeof *functions);
    for (node_id node = 0; node < profile->nodes.count; node++)
        functions[profile->nodes.items[node].location] = node_function(profile, node);
    node_costs_init_by(costs, profile, functions, profile->functions.count);
}

void node_costs_init_by(struct node_costs *costs, const struct profile *profile, const uint32_t *items,
                        size_t item_count) {
    *costs = (struct node_costs){0};
    array_resize(&costs->sampled, profile->nodes.count);
    array_for_each (sample, &profile->samples) {
        costs->sampled.items[sample->node] = true;
        for (node_id above = profile->nodes.items[sample->node].parent; above && !costs->sampled.items[above];
             above = profile->nodes.items[above].parent)
            costs->sampled.items[above] = true;
    }
    CLEANUP_FREE bool *recursive = find_recursive_nodes(profile, items, item_count);
    for (event_id event = 0; event < profile->events.count; event++)
        if (profile->sample_costs.by_event[event].count)
            sum_event(costs, profile, event, recursive);
}

void node_costs_deinit(struct node_costs *costs) {
    for (event_id event = 0; event < PROFILE_MAX_EVENTS; event++) {
        array_deinit(&costs->self.by_event[event]);
        array_deinit(&costs->inclusive.by_event[event]);
    }
    array_deinit(&costs->sampled);
}
