#include "collect/exact/tally.h"

#include "profile/builder.h"

struct call_ends {
    location_id site, target;
};

static void sums_deinit(struct sums *sums) {
    array_deinit(&sums->by_id);
    array_deinit(&sums->touched);
}

static int64_t sums_get(const struct sums *sums, uint32_t id) {
    return id < sums->by_id.count ? sums->by_id.items[id].value : 0;
}

static void sums_clear(struct sums *sums) {
    array_for_each (id, &sums->touched)
        sums->by_id.items[*id] = (struct sum){0};
    sums->touched.count = 0;
}

static void sums_forget_zeros(struct sums *sums) {
    size_t kept = 0;
    array_for_each (id, &sums->touched)
        if ((sums->by_id.items[*id].is_touched = sums->by_id.items[*id].value != 0))
            sums->touched.items[kept++] = *id;
    sums->touched.count = kept;
}

static void for_each_sums(struct tally *tally, void (*action)(struct sums *)) {
    action(&tally->self);
    action(&tally->below);
    action(&tally->call_counts);
    action(&tally->call_costs);
}

void tally_deinit(struct tally *tally) {
    for_each_sums(tally, sums_deinit);
    map_deinit(&tally->calls_by_ends);
    array_deinit(&tally->calls);
}

void tally_clear(struct tally *tally) {
    for_each_sums(tally, sums_clear);
    map_deinit(&tally->calls_by_ends);
    tally->calls.count = 0;
}

static uint32_t call_index(struct tally *tally, struct call_ends ends) {
    uint32_t index =
        map_get_or_set(&tally->calls_by_ends, map_pair_key(ends.site, ends.target), (uint32_t)tally->calls.count);
    if (index == tally->calls.count)
        array_push(&tally->calls, ends);
    return index;
}

void tally_add_call(struct tally *tally, location_id site, location_id target, int64_t count, int64_t cost) {
    uint32_t index = call_index(tally, (struct call_ends){site, target});
    sums_add(&tally->call_counts, index, count);
    sums_add(&tally->call_costs, index, cost);
}

void tally_add_all(struct tally *tally, const struct tally *other) {
    array_for_each (id, &other->self.touched)
        sums_add(&tally->self, *id, sums_get(&other->self, *id));
    array_for_each (id, &other->below.touched)
        sums_add(&tally->below, *id, sums_get(&other->below, *id));
    for (uint32_t index = 0; index < other->calls.count; index++)
        tally_add_call(tally, other->calls.items[index].site, other->calls.items[index].target,
                       sums_get(&other->call_counts, index), sums_get(&other->call_costs, index));
}

/* The two sums may be the same. */
static int64_t take(struct sums *sums, uint32_t id, struct sums *whole, uint32_t id_in_whole, int64_t most) {
    int64_t value = sums_get(sums, id), left = sums_get(whole, id_in_whole);
    value = value < left ? value : left;
    value = value < most ? value : most;
    if (value <= 0)
        return 0;
    sums->by_id.items[id].value -= value;
    if (whole != sums)
        whole->by_id.items[id_in_whole].value -= value;
    return value;
}

static void write_rows(struct tally *tally, struct tally *whole, bool is_trimmed, struct profile *profile,
                       thread_id thread, part_id part) {
    CLEANUP(sums_deinit) struct sums own = {0};
    int64_t total = 0;
    array_for_each (location, &tally->self.touched) {
        int64_t cost = take(&tally->self, *location, &whole->self, *location, INT64_MAX);
        if (!cost)
            continue;
        profile_add_self_cost(profile, (struct self_cost){thread, part, *location}, &cost);
        sums_add(&own, profile->locations.items[*location].function, cost);
        total += cost;
    }
    int64_t most = is_trimmed ? total : INT64_MAX;
    array_for_each (function, &tally->below.touched)
        sums_add(&own, *function,
                 take(&tally->below, *function, &whole->below, *function, most - sums_get(&own, *function)));
    array_for_each (function, &own.touched) {
        int64_t cost = sums_get(&own, *function);
        if (cost)
            profile_add_function_total(profile, (struct function_total){thread, part, *function}, &cost);
    }
    array_for_each (index, &tally->call_costs.touched)
        sums_add(&tally->call_counts, *index, 0);
    array_for_each (index, &tally->call_counts.touched) {
        struct call_ends ends = tally->calls.items[*index];
        uint32_t in_whole = whole == tally ? *index : call_index(whole, ends);
        int64_t count = take(&tally->call_counts, *index, &whole->call_counts, in_whole, INT64_MAX);
        int64_t cost = take(&tally->call_costs, *index, &whole->call_costs, in_whole, most);
        if (count || cost)
            profile_add_call(profile, (struct call){count, thread, part, ends.site, ends.target}, &cost);
    }
}

void tally_write_share(struct tally *tally, struct tally *whole, struct profile *profile, thread_id thread,
                       part_id part) {
    write_rows(tally, whole, true, profile, thread, part);
    for_each_sums(tally, sums_forget_zeros);
}

void tally_write_rest(struct tally *tally, bool follows_shares, struct profile *profile, thread_id thread,
                      part_id part) {
    write_rows(tally, tally, !follows_shares, profile, thread, part);
    tally_clear(tally);
}
