/* The time of OpenMP teams' threads, split into work and the kinds of loss. */
#pragma once

#include "analyse/sampling.h"

#define CLEANUP_OPENMP_SPLITS CLEANUP(openmp_splits_deinit)

struct openmp_split {
    uint32_t id; /* of the region's function, the thread or the function */
    int64_t total;
    int64_t times[OPENMP_TIMES];
};

typedef ARRAY(struct openmp_split) openmp_split_list;

/* Lists are in order of falling total. A total of 0 in `whole` means that there was no team. */
struct openmp_splits {
    struct openmp_split whole;
    openmp_split_list regions; /* id 0 is serial code */
    openmp_split_list threads;
    /* Only after openmp_split_functions. Both have the same order, that of falling inclusive loss. */
    openmp_split_list self, inclusive;

    int64_t queued;  /* of the total, spent waiting for a processor */
    bool is_crowded; /* so much that it is all counted as other */
    int64_t unborn;  /* of the insufficient parallelism: workers had not been started, and are in no thread's row */
    uint32_t largest_team; /* 0 if a filter has left no master */
};

void openmp_splits_init(struct openmp_splits *splits, const struct profile *profile, const struct sampling *sampling);
void openmp_splits_deinit(struct openmp_splits *splits);

/* Time in the runtime is the calling function's own. Insufficient parallelism goes to the serial code that ran. */
void openmp_split_functions(struct openmp_splits *splits, const struct profile *profile,
                            const struct sampling *sampling);

static inline int64_t openmp_loss(const struct openmp_split *split) {
    return split->total - split->times[OPENMP_WORK];
}

enum openmp_time openmp_largest_loss(const struct openmp_split *split);

void openmp_sort_by_loss(openmp_split_list *list);
