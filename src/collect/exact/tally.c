#include "collect/exact/tally.h"

#include "profile/builder.h"

struct tallied_call {
    location_id site, target;
    int64_t count, cost;
};

static void sums_deinit(struct sums *sums) {
    array_deinit(&sums->by_id);
    array_deinit(&sums->touched);
}

void tally_deinit(struct tally *tally) {
    sums_deinit(&tally->self);
    sums_deinit(&tally->inclusive);
    map_deinit(&tally->calls_by_ends);
    array_deinit(&tally->calls);
}

void tally_add_call(struct tally *tally, location_id site, location_id target, int64_t count, int64_t cost) {
    uint32_t index = map_get_or_set(&tally->calls_by_ends, map_pair_key(site, target), (uint32_t)tally->calls.count);
    if (index == tally->calls.count)
        array_push(&tally->calls, (struct tallied_call){site, target, 0, 0});
    tally->calls.items[index].count += count;
    tally->calls.items[index].cost += cost;
}

static int64_t sums_take(struct sums *sums, uint32_t id) {
    if (id >= sums->by_id.count)
        return 0;
    int64_t value = sums->by_id.items[id];
    sums->by_id.items[id] = 0;
    return value;
}

/* A thread that was killed, or is still running, can be in the middle of a call's bookkeeping. Its function must not
 * end up with less inclusive cost than self cost. */
static void flush_costs(struct tally *tally, struct profile *profile, thread_id thread) {
    struct sums own = {0};
    array_for_each (location, &tally->self.touched) {
        int64_t cost = sums_take(&tally->self, *location);
        if (cost <= 0)
            continue;
        profile_add_self_cost(profile, (struct self_cost){.thread = thread, .location = *location}, &cost);
        sums_add(&own, profile->locations.items[*location].function, cost);
    }
    array_for_each (function, &own.touched)
        sums_add(&tally->inclusive, *function, 0);
    array_for_each (function, &tally->inclusive.touched) {
        int64_t inclusive = sums_take(&tally->inclusive, *function), self = sums_take(&own, *function);
        int64_t cost = inclusive > self ? inclusive : self;
        if (cost)
            profile_add_function_total(profile, (struct function_total){.thread = thread, .function = *function},
                                       &cost);
    }
    tally->self.touched.count = tally->inclusive.touched.count = 0;
    sums_deinit(&own);
}

void tally_flush(struct tally *tally, struct profile *profile, thread_id thread) {
    flush_costs(tally, profile, thread);
    array_for_each (call, &tally->calls) {
        struct call row = {call->count > 0 ? call->count : 0, thread, .site = call->site, .target = call->target};
        if (row.count || call->cost)
            profile_add_call(profile, row, &call->cost);
    }
    tally->calls.count = 0;
    map_deinit(&tally->calls_by_ends);
}
