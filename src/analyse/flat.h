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
    int64_t samples[PROFILE_MAX_EVENTS];
    size_t estimated; /* functions with no recorded total, whose inclusive cost is from their calls */
    int64_t *storage;
};

enum flat_order { BY_SELF, BY_INCLUSIVE };

void flat_init(struct flat *flat, const struct profile *profile);
void flat_deinit(struct flat *flat);

/* The costliest first. */
void flat_sort(struct flat *flat, event_id event, enum flat_order order);
