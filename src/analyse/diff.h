/* What changed between two profiles, in one event, for each function that analyse/pairing.h pairs or finds alone. */
#pragma once

#include "analyse/pairing.h"
#include "base/error.h"
#include "base/text.h"

struct diff_figures {
    bool present;
    function_id function; /* the one that stands for its group */
    uint32_t functions;   /* how many are summed */
    int64_t calls;        /* or ABSENT */
    int64_t costs[2];     /* by enum flat_order */
};

struct diff_row {
    char *name;
    struct diff_figures sides[SIDES];
};

struct diff {
    struct profile *profiles[SIDES];
    event_id events[SIDES];
    enum flat_order order; /* which cost ranks the rows */
    bool by_function;      /* a filter chose among stacks, so the totals are sampled too, and not just timed */
    enum side finer;       /* every cost is in the scale of this side's event */
    int64_t totals[SIDES];
    double sample_weights[SIDES];        /* the mean cost of a sample; 0 where the event has no sampling error */
    ARRAY(struct diff_row) rows;         /* the greatest change first */
    text_list warnings;                  /* about what makes the two runs unlike */
    ARRAY(function_id) leader_of[SIDES]; /* by function: the one that stands for its group */
    ARRAY(int64_t) old_leader_of;        /* by new function: the old one that stands for its group, or -1 */
};

/* Takes a diff with its profiles, events, order and by_function, and zeros in the rest. It moves the facts of clones to
 * their functions, so the profiles are then good only for their names. */
MUST_CHECK struct error *diff_compute(struct diff *diff);
void diff_deinit(struct diff *diff);

static inline int64_t diff_change(const struct diff_row *row, enum flat_order order) {
    return row->sides[NEW].costs[order] - row->sides[OLD].costs[order];
}

/* Sampling alone makes two such costs differ by less than this, 19 times in 20. It is 0 for exact ones. */
double diff_margin(const struct diff *diff, int64_t old, int64_t new);

bool diff_is_noise(const struct diff *diff, int64_t old, int64_t new);

static inline bool diff_is_sampled(const struct diff *diff) {
    return diff->sample_weights[OLD] > 0 || diff->sample_weights[NEW] > 0;
}

static inline bool diff_total_is_noise(const struct diff *diff) {
    return diff->by_function && diff_is_noise(diff, diff->totals[OLD], diff->totals[NEW]);
}

/* Whether the total grew by more than this percentage. */
bool diff_exceeds(const struct diff *diff, long double percent);
