#include "analyse/filter_steps.h"
#include "base/memory.h"
#include "profile/builder.h"

/* The stretch of a sample that is kept, in nanoseconds from its start. */
struct overlap {
    __int128 from;
    __int128 to;
    int64_t length;
};

/* Rounded so that neighbouring ranges add up to the whole. */
static int64_t part_of(int64_t value, struct overlap overlap) {
    if (value == ABSENT)
        return ABSENT;
    return (int64_t)(value * overlap.to / overlap.length - value * overlap.from / overlap.length);
}

/* A wait, or a row of several samples, lasts for its wall time. Anything else is an instant. */
static int64_t length_of(const struct profile *profile, size_t row, const event_id *wall) {
    const struct sample *sample = &profile->samples.items[row];
    if (!wall || (sample->count == 1 && !state_is_waiting(sample->state)))
        return 1;
    int64_t length = cost_at(&profile->sample_costs, *wall, row);
    return length > 1 ? length : 1;
}

static bool clip_sample(struct profile *profile, size_t row, int64_t length, int64_t from, int64_t to) {
    struct sample *sample = &profile->samples.items[row];
    struct overlap overlap = {(__int128)from - sample->time, (__int128)to - sample->time, length};
    overlap.from = overlap.from > 0 ? overlap.from : 0;
    overlap.to = overlap.to < length ? overlap.to : length;
    if (overlap.from >= overlap.to)
        return false;
    sample->time += (int64_t)overlap.from;
    if (sample->count > 0)
        sample->count = part_of(sample->count, overlap) ?: 1;
    for (event_id event = 0; event < profile->events.count; event++)
        if (row < profile->sample_costs.by_event[event].count)
            profile->sample_costs.by_event[event].items[row] =
                part_of(cost_at(&profile->sample_costs, event, row), overlap);
    return true;
}

static void drop_graph(struct profile *profile) {
    if (profile->selves.count || profile->calls.count)
        profile_warn(profile, "--time leaves out the counted costs and calls, which have no times");
    profile_clear_table(profile, TABLE_SELVES);
    profile_clear_table(profile, TABLE_CALLS);
    profile_clear_table(profile, TABLE_JUMPS);
    profile_clear_table(profile, TABLE_TOTALS);
}

struct error *filter_time(struct profile *profile, int64_t from, int64_t to) {
    event_id wall;
    bool has_wall = profile_find_event(profile, EVENT_NAME_WALL, &wall);
    CLEANUP_FREE bool *kept = must_calloc(profile->samples.count, sizeof *kept);
    size_t untimed = 0;
    int64_t latest = 0;
    for (size_t row = 0; row < profile->samples.count; row++) {
        int64_t time = profile->samples.items[row].time;
        untimed += time == ABSENT;
        latest = time > latest ? time : latest;
        kept[row] =
            time != ABSENT && clip_sample(profile, row, length_of(profile, row, has_wall ? &wall : NULL), from, to);
    }
    if (untimed == profile->samples.count)
        return error_create("--time needs timed samples, as 'tacho record' makes, and the profile has none");
    filter_rows(profile, TABLE_SAMPLES, kept);
    if (!profile->samples.count)
        return error_create("no sample is within --time; the last begins at %.3f s", (double)latest / 1e9);
    if (untimed)
        profile_warn(profile, "--time leaves out the samples that have no time: %zu", untimed);
    drop_graph(profile);
    return NULL;
}
