/* The latest samples of a profile, cut into slices of time that can each get a stack of their own, and put back. */
#pragma once

#include "base/map.h"
#include "profile/profile.h"

struct slice {
    int64_t time, length;
    uint32_t row;
    node_id node;
    /* Kernel time with no stack, placed in a hole between two samples. The node is that of the nearer sample. */
    bool fills_hole;
};

struct slices {
    struct profile *profile;
    ARRAY(struct sample) rows;
    ARRAY(int64_t) costs;         /* for each row, one for each event */
    ARRAY(struct slice) in_order; /* of time */
    struct map last_piece_by_row;
};

/* Takes the samples from `first` on out of the profile. Only those of the threads in `is_cut` are cut. */
void slices_init(struct slices *slices, struct profile *profile, size_t first, const bool *is_cut, int64_t interval);
void slices_deinit(struct slices *slices);

/* Adds the slice to the profile as this sample, less its time and count. Like neighbours become one row again. */
void slices_put_back(struct slices *slices, const struct slice *slice, struct sample sample);
