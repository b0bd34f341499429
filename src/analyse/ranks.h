/* How one event's cost is spread over MPI ranks: by function, and by the MPI call that the program made. */
#pragma once

#include "profile/profile.h"

/* A rank that has no cost for the item counts as 0. */
struct spread {
    uint32_t id; /* a function, or an index into mpi_names */
    int64_t least, most, sum;
    uint32_t slowest_rank; /* the lowest that has the most */
    uint32_t ranks;        /* that have a cost */
};

typedef ARRAY(struct spread) spread_list;

struct ranks {
    ARRAY(uint32_t) numbers; /* ascending */
    uint32_t job_size;       /* or 0 */
    bool has_repeats;        /* some rank is in more than one run */
    /* The greatest maximum first. */
    spread_list functions; /* self costs */
    spread_list mpi_calls; /* inclusive costs */
    struct interner mpi_names;
};

/* Processes with no rank are left out. */
void ranks_init(struct ranks *ranks, const struct profile *profile, event_id event);
void ranks_deinit(struct ranks *ranks);

/* The ranks that are absent, as "1, 4-7"; or NULL. The caller frees it. */
char *ranks_describe_missing(const struct ranks *ranks);
