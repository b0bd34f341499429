/* Sums one thread's counts, or those of many that are folded together, so that each key becomes one row in each part.
 *
 * A reading of a running thread is a little ahead in some counters and behind in others. So a part gets no less than
 * nothing and no more than the whole has left, and the remainder is carried: the parts add up to the whole exactly. */
#pragma once

#include "base/map.h"
#include "profile/profile.h"

/* Sums by a small id, which remember the ids that they have touched. */
struct sums {
    ARRAY(struct sum) by_id;
    ARRAY(uint32_t) touched;
};

struct sum {
    int64_t value;
    bool is_touched;
};

struct tally {
    struct sums self;  /* by location */
    struct sums below; /* by function: its inclusive cost less its self cost */
    struct sums call_counts, call_costs;
    struct map calls_by_ends;
    ARRAY(struct call_ends) calls;
};

void tally_deinit(struct tally *tally);

/* Empties it, in a time that follows what was touched. */
void tally_clear(struct tally *tally);

static inline void sums_add(struct sums *sums, uint32_t id, int64_t value) {
    if (id >= sums->by_id.count)
        array_resize(&sums->by_id, (size_t)id + 1);
    struct sum *sum = &sums->by_id.items[id];
    if (!sum->is_touched)
        array_push(&sums->touched, id);
    *sum = (struct sum){sum->value + value, true};
}

void tally_add_call(struct tally *tally, location_id site, location_id target, int64_t count, int64_t cost);
void tally_add_all(struct tally *tally, const struct tally *other);

/* Adds the rows of a part that is not the thread's last, and takes them out of both tallies. */
void tally_write_share(struct tally *tally, struct tally *whole, struct profile *profile, thread_id thread,
                       part_id part);

/* Adds rows for all that is left, and empties the tally. If earlier parts have had shares, nothing is trimmed. */
void tally_write_rest(struct tally *tally, bool follows_shares, struct profile *profile, thread_id thread,
                      part_id part);
