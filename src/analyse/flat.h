/* The flat profile: calls, self cost and inclusive cost of each physical function, from both families of facts. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_FLAT CLEANUP(flat_deinit)

/* Costs are by event. Both are ABSENT for an event that no fact about the function measures. */
struct flat_row {
    function_id function;
    int64_t calls; /* incoming, or ABSENT */
    int64_t *self;
    int64_t *inclusive;
    int64_t *samples; /* the observations behind its self cost */
};

struct flat {
    ARRAY(struct flat_row) rows;        /* the functions that some fact names, by id until sorted */
    int64_t totals[PROFILE_MAX_EVENTS]; /* the sums of self costs */
    int64_t wholes[PROFILE_MAX_EVENTS]; /* what 100% is: the same sums with no regard to sign */
    int64_t samples[PROFILE_MAX_EVENTS];
    size_t estimated; /* functions with no recorded total, whose inclusive cost is from their calls */
    int64_t *storage;
};

enum flat_order { BY_SELF, BY_INCLUSIVE, BY_CALLS };

void flat_init(struct flat *flat, const struct profile *profile);
void flat_deinit(struct flat *flat);

/* One of `wholes`, without the rest. */
int64_t profile_whole(const struct profile *profile, event_id event);

static inline bool flat_has_negatives(const struct flat *flat, event_id event) {
    return flat->wholes[event] != flat->totals[event];
}

/* Brings a cost within `most` of zero, and returns whether that changed it. */
static inline bool cost_cap(int64_t *cost, int64_t most) {
    if (*cost == ABSENT || llabs(*cost) <= most)
        return false;
    *cost = *cost < 0 ? -most : most;
    return true;
}

/* What rows are ranked by: a large negative cost matters as much as a large positive one. */
static inline int64_t cost_size(int64_t cost) {
    return cost == ABSENT ? -1 : llabs(cost);
}

/* Caps inclusive costs at 100%, which estimates and other tools' files can pass. */
void flat_cap(struct flat *flat, size_t events);

/* The costliest first. */
void flat_sort(struct flat *flat, event_id event, enum flat_order order);
