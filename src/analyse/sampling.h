/* How much a recorded profile can be trusted: its samples, the quality of their stacks, and its CPU time beside the
 * kernel's own total. Times are in nanoseconds. */
#pragma once

#include "profile/profile.h"

struct sampling {
    bool recorded;          /* it has the events cpu and wall; if not, the rest is zero */
    bool has_counted_calls; /* of the same runs as the samples */
    event_id cpu;
    event_id wall;
    int64_t samples; /* of the chosen event */
    int64_t by_quality[STACK_MISSING + 1];
    int64_t sampled_cpu;
    int64_t stackless_cpu;        /* known only from the kernel's totals */
    int64_t stackless_kernel_cpu; /* the part of that which was spent in the kernel */
    int64_t own_cpu;              /* the part of the sampled time that was spent in tacho's code */
    int64_t kernel_total;         /* ABSENT unless every recorded run has it */
    int64_t lost;                 /* samples, or ABSENT */
};

/* As from `record --calls`: the calls have counts, and only the stacks have costs. */
static inline bool has_calls_beside_stacks(const struct profile *profile) {
    return profile->calls.count && !profile->selves.count && profile->runs.items[profile->runs.count - 1].sampler;
}

struct sampling sampling_of(const struct profile *profile, event_id event);

/* The share that `hits` of `samples` show is within this of the true one, 19 times in 20. Shares are from 0 to 1. */
double margin_of_error(int64_t hits, int64_t samples);
