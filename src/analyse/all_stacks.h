/* A profile's whole cost as stacks: its own samples, and estimated ones for the cost that it has only as a graph.
 *
 * Each function's self cost flows up through its callers, and no call carries more than it cost. So self costs and
 * totals are exact. Without recursion between functions, so are the costs of calls and inclusive costs. Which chains of
 * three or more functions carry that cost is a guess. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct all_stacks {
    ARRAY(struct stack_node) nodes; /* the profile's, then more; the locations are the profile's */
    ARRAY(struct sample) samples;   /* estimated ones come last, with no time or thread */
    struct cost_columns costs;      /* only of the chosen events */
    bool estimated;
};

/* Must be given zeros, and needs its deinit after an error too. */
MUST_CHECK struct error *all_stacks_init(struct all_stacks *stacks, const struct profile *profile,
                                         const event_id *events, size_t event_count);
void all_stacks_deinit(struct all_stacks *stacks);
