/* A gmon.out as a graph profile. It has no stacks, so a function's time is divided among its callers by their calls. */
#include <assert.h>

#include "base/clock.h"
#include "base/memory.h"
#include "formats/gmon/fit.h"
#include "formats/import/components.h"
#include "formats/import/import.h"

static location_id locate(struct gmon *gmon, struct profile *profile, uint64_t address) {
    location_id location;
    binary_locate(gmon->executable, profile, &address, 1, &location);
    return location;
}

static function_id function_at(const struct profile *profile, location_id location) {
    return profile->locations.items[location].function;
}

/* A bin may hold the end of one function and the start of the next, so its first and last steps get half each. */
static struct error *add_time(struct gmon *gmon, struct profile *profile, const struct gmon_histogram *histogram) {
    for (size_t bin = 0; bin < histogram->bins.count; bin++) {
        double time = (double)histogram->bins.items[bin] * SECOND / gmon->rate;
        if (time > (double)PROFILE_MAX_SUM)
            return sum_too_large();
        if (time == 0)
            continue;
        /* Bins are a little short of whole steps, so rounding down would start nearly all of them a step early. */
        double steps = gmon_steps_per_bin(histogram);
        uint64_t first = histogram->low + GMON_STEP * (uint64_t)__builtin_ceil(steps * (double)bin);
        uint64_t end = histogram->low + GMON_STEP * (uint64_t)__builtin_ceil(steps * (double)(bin + 1));
        uint64_t addresses[] = {first, end > first ? end - GMON_STEP : first};
        int64_t halves[] = {(int64_t)time / 2, (int64_t)time - (int64_t)time / 2};
        for (size_t i = 0; i < LENGTH_OF(halves); i++)
            profile_add_self_cost(profile, (struct self_cost){.location = locate(gmon, profile, addresses[i])},
                                  &halves[i]);
    }
    return NULL;
}

static void add_calls(struct gmon *gmon, struct profile *profile) {
    array_for_each (arc, &gmon->arcs) {
        function_id callee = function_at(profile, locate(gmon, profile, arc->to));
        uint64_t entry = profile->functions.items[callee].address;
        struct call call = {.count = (int64_t)arc->count, .target = locate(gmon, profile, entry ?: arc->to)};
        call.site = locate(gmon, profile, find_call_site(gmon->executable, arc, entry));
        profile_add_call(profile, call, (int64_t[]){0});
    }
}

/* A function, and the cycle of which it may be the chosen member. */
struct tally {
    int64_t own, received; /* the function's time with its callees outside the cycle, and what callers were given */
    int64_t time, calls;   /* the cycle's, from outside it */
    size_t callees_pending;
    ARRAY(size_t) incoming; /* rows of calls */
};

/* Callees come before their callers. */
static void share_time(struct profile *profile, const struct edge *edges, const uint32_t *cycles,
                       struct tally *tallies) {
    CLEANUP_ARRAY ARRAY(uint32_t) ready = {0};
    for (function_id function = 0; function < profile->functions.count; function++)
        if (cycles[function] == function && !tallies[function].callees_pending)
            array_push(&ready, function);
    while (ready.count) {
        struct tally *callee = &tallies[ready.items[--ready.count]];
        array_for_each (row, &callee->incoming) {
            assert(edges);
            int64_t share = (int64_t)((__int128)callee->time * profile->calls.items[*row].count / (callee->calls ?: 1));
            profile->call_costs.by_event[0].items[*row] = share;
            tallies[edges[*row].to].received += share;
            tallies[edges[*row].from].own += share;
            uint32_t caller = cycles[edges[*row].from];
            tallies[caller].time += share;
            if (--tallies[caller].callees_pending == 0)
                array_push(&ready, caller);
        }
        array_deinit(&callee->incoming);
    }
}

static void estimate_inclusive_time(struct profile *profile) {
    CLEANUP_ARRAY ARRAY(struct edge) edges = {0};
    array_for_each (call, &profile->calls)
        array_push(&edges, (struct edge){function_at(profile, call->site), function_at(profile, call->target)});
    CLEANUP_FREE uint32_t *cycles = find_components(profile->functions.count, edges.items, edges.count);
    CLEANUP_FREE struct tally *tallies = must_calloc(profile->functions.count, sizeof *tallies);
    for (size_t row = 0; row < profile->selves.count; row++) {
        function_id function = function_at(profile, profile->selves.items[row].location);
        tallies[function].own += cost_at(&profile->self_costs, 0, row);
        tallies[cycles[function]].time += cost_at(&profile->self_costs, 0, row);
    }
    for (size_t row = 0; row < edges.count; row++) {
        struct tally *caller = &tallies[cycles[edges.items[row].from]], *callee = &tallies[cycles[edges.items[row].to]];
        if (caller == callee)
            continue;
        caller->callees_pending++;
        callee->calls += profile->calls.items[row].count;
        array_push(&callee->incoming, row);
    }
    share_time(profile, edges.items, cycles, tallies);
    for (function_id function = 1; function < profile->functions.count; function++) {
        const struct tally *tally = &tallies[function];
        if (profile->functions.items[function].address || tally->own || tally->received)
            profile_add_function_total(profile, (struct function_total){.function = function},
                                       tally->own > tally->received ? &tally->own : &tally->received);
    }
}

struct error *gmon_to_profile(struct gmon *gmon, struct profile **result) {
    CLEANUP_PROFILE struct profile *profile = profile_create();
    profile_add_run(profile, (struct run){.command = profile_string(profile, binary_path(gmon->executable))});
    profile_add_event(profile, EVENT_NAME_CPU, "nanoseconds", "CPU time in the executable's own code", 1);
    array_for_each (histogram, &gmon->histograms)
        TRY(add_time(gmon, profile, histogram));
    add_calls(gmon, profile);
    TRY(profile_validate_sums(profile));
    estimate_inclusive_time(profile);
    TRY(profile_validate_sums(profile));

    array_for_each (warning, &gmon->warnings)
        profile_warn(profile, "%s", *warning);
    CLEANUP_FREE char *no_time = gmon_explain_no_time(gmon);
    profile_warn(profile, "%s",
                 no_time            ? no_time
                 : gmon->arcs.count ? "a gmon.out has no time from libraries or the kernel, and its inclusive times "
                                      "are estimates: they take all calls of a function to cost the same"
                                    : "the gmon.out has no calls, so inclusive times are only self times, and it has "
                                      "no time from libraries or the kernel");
    *result = TAKE(profile);
    return NULL;
}
