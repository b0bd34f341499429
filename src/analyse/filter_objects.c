#include "analyse/filter_steps.h"
#include "analyse/patterns.h"
#include "base/memory.h"
#include "profile/builder.h"

/* The locations in objects that were not asked for, and the one that takes their place. */
struct outside {
    const bool *functions;
    location_id location;
};

static bool replace(const struct profile *profile, struct outside outside, location_id *location) {
    if (outside.functions[profile->locations.items[*location].function])
        *location = outside.location;
    return *location == outside.location;
}

static void fold_stacks(struct profile *profile, struct outside outside) {
    size_t count = profile->nodes.count;
    CLEANUP_FREE node_id *folded = must_calloc(count, sizeof *folded);
    /* Nodes are rebuilt in place: a node's new id is never above its old one. */
    profile_clear_table(profile, TABLE_NODES);
    for (node_id id = 1; id < count; id++) {
        struct stack_node node = profile->nodes.items[id];
        node.parent = folded[node.parent];
        bool repeats =
            replace(profile, outside, &node.location) && profile->nodes.items[node.parent].location == node.location;
        folded[id] = repeats ? node.parent : profile_intern_node(profile, node);
    }
    array_for_each (sample, &profile->samples)
        sample->node = folded[sample->node];
}

static void fold_graph(struct profile *profile, struct outside outside) {
    array_for_each (self, &profile->selves)
        replace(profile, outside, &self->location);
    CLEANUP_FREE bool *kept =
        must_calloc(profile->calls.count + profile->jumps.count + profile->totals.count, sizeof *kept);
    array_for_each (call, &profile->calls) {
        bool from_outside = replace(profile, outside, &call->site);
        kept[call - profile->calls.items] = !replace(profile, outside, &call->target) || !from_outside;
    }
    filter_rows(profile, TABLE_CALLS, kept);
    array_for_each (jump, &profile->jumps) {
        replace(profile, outside, &jump->target);
        kept[jump - profile->jumps.items] = !replace(profile, outside, &jump->site);
    }
    filter_rows(profile, TABLE_JUMPS, kept);
    array_for_each (total, &profile->totals)
        kept[total - profile->totals.items] = !outside.functions[total->function];
    filter_rows(profile, TABLE_TOTALS, kept);
}

struct error *filter_objects(const struct filter *filter, struct profile *profile) {
    CLEANUP_FREE bool *matched = must_calloc(profile->objects.count, sizeof *matched);
    array_for_each (pattern, &filter->values[FILTER_OBJECT])
        TRY(match_objects(profile, *pattern, matched));
    function_id others =
        profile_intern_function(profile, (struct function){.name = profile_string(profile, "(other objects)")});
    CLEANUP_FREE bool *functions = must_calloc(profile->functions.count, sizeof *functions);
    for (function_id id = 0; id < profile->functions.count; id++)
        functions[id] = !matched[profile->functions.items[id].object];
    struct outside outside = {functions, profile_add_location(profile, (struct location){.function = others})};
    fold_stacks(profile, outside);
    fold_graph(profile, outside);
    return NULL;
}
