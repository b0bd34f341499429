#include "analyse/filter.h"

#include <string.h>

#include "analyse/filter_steps.h"
#include "analyse/patterns.h"
#include "analyse/sampling.h"
#include "base/memory.h"
#include "profile/builder.h"
#include "profile/usage_names.h"

void filter_deinit(struct filter *filter) {
    for (size_t kind = 0; kind < FILTER_KINDS; kind++)
        array_deinit(&filter->values[kind]);
}

static bool removes_cost(const struct filter *filter) {
    for (size_t kind = 0; kind < FILTER_KINDS; kind++)
        if (kind != FILTER_OBJECT && filter->values[kind].count)
            return true;
    return filter->timed;
}

bool filter_is_empty(const struct filter *filter) {
    return !removes_cost(filter) && !filter->values[FILTER_OBJECT].count;
}

/* For each location, whether it is in one of the functions, inlined or not. The caller frees the result. */
static bool *mark_locations(const struct profile *profile, const bool *functions) {
    CLEANUP_FREE bool *frames = must_calloc(profile->inline_frames.count, sizeof *frames);
    for (inline_id id = 1; id < profile->inline_frames.count; id++)
        frames[id] =
            functions[profile->inline_frames.items[id].function] || frames[profile->inline_frames.items[id].parent];
    bool *marked = must_calloc(profile->locations.count, sizeof *marked);
    array_for_each (location, &profile->locations)
        marked[location - profile->locations.items] = functions[location->function] || frames[location->inlined];
    return marked;
}

static void filter_stacks(struct profile *profile, const bool *marked, bool keep_inside) {
    CLEANUP_FREE bool *inside = must_calloc(profile->nodes.count, sizeof *inside);
    inside[0] = marked[0];
    for (node_id id = 1; id < profile->nodes.count; id++) {
        const struct stack_node *node = &profile->nodes.items[id];
        inside[id] = marked[node->location] || (node->parent && inside[node->parent]);
    }
    CLEANUP_FREE bool *kept = must_calloc(profile->samples.count, sizeof *kept);
    array_for_each (sample, &profile->samples)
        kept[sample - profile->samples.items] = inside[sample->node] == keep_inside;
    filter_rows(profile, TABLE_SAMPLES, kept);
}

static struct error *filter_functions(const struct filter *filter, enum filter_kind kind, struct profile *profile) {
    if (!filter->values[kind].count)
        return NULL;
    CLEANUP_FREE bool *functions = must_calloc(profile->functions.count, sizeof *functions);
    array_for_each (pattern, &filter->values[kind])
        TRY(match_functions(profile, *pattern, functions));
    CLEANUP_FREE bool *marked = mark_locations(profile, functions);
    filter_stacks(profile, marked, kind == FILTER_FOCUS);
    if (has_calls_beside_stacks(profile)) {
        profile_warn(profile, "--focus and --ignore leave out the counted calls, which have no stacks");
        profile_clear_table(profile, TABLE_CALLS);
    }
    if (profile->selves.count || profile->calls.count)
        filter_graph(profile, marked, kind == FILTER_FOCUS);
    return NULL;
}

/* It checks the sum of all samples, and would seem to contradict a part of them. */
static void drop_kernel_total(struct profile *profile) {
    CLEANUP_FREE bool *kept = must_calloc(profile->usages.count, sizeof *kept);
    array_for_each (usage, &profile->usages)
        kept[usage - profile->usages.items] = strcmp(profile_text(profile, usage->name), USAGE_CPU_WHILE_SAMPLING) != 0;
    filter_rows(profile, TABLE_USAGES, kept);
}

struct error *filter_profile(const struct filter *filter, struct profile *profile) {
    if (removes_cost(filter)) {
        TRY(filter_tasks(filter, profile));
        if (filter->timed)
            TRY(filter_time(profile, filter->from, filter->to));
        TRY(filter_functions(filter, FILTER_IGNORE, profile));
        TRY(filter_functions(filter, FILTER_FOCUS, profile));
        if (!profile->samples.count && !profile->selves.count)
            return error_create("the filters leave none of the profile's cost");
        drop_kernel_total(profile);
    }
    return filter->values[FILTER_OBJECT].count ? filter_objects(filter, profile) : NULL;
}
