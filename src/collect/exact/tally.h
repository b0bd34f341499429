/* Sums one thread's counts, or those of many that are folded together, so that each key becomes one row. */
#pragma once

#include "base/map.h"
#include "profile/profile.h"

/* Sums by a small id, which remember the ids that they have touched. */
struct sums {
    ARRAY(int64_t) by_id;
    ARRAY(uint32_t) touched;
};

struct tally {
    struct sums self;      /* by location */
    struct sums inclusive; /* by function */
    struct map calls_by_ends;
    ARRAY(struct tallied_call) calls;
};

void tally_deinit(struct tally *tally);

static inline void sums_add(struct sums *sums, uint32_t id, int64_t value) {
    if (id >= sums->by_id.count)
        array_resize(&sums->by_id, (size_t)id + 1);
    if (!sums->by_id.items[id])
        array_push(&sums->touched, id);
    sums->by_id.items[id] += value;
}

void tally_add_call(struct tally *tally, location_id site, location_id target, int64_t count, int64_t cost);

/* Adds the rows to the profile, and empties the tally. */
void tally_flush(struct tally *tally, struct profile *profile, thread_id thread);
