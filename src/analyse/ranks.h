/* How one event's cost is spread over MPI ranks: by function, and by the MPI call that the program made. */
#pragma once

#include "analyse/job.h"
#include "analyse/mpi_calls.h"

/* A rank that has no cost for the item counts as 0. */
struct spread {
    uint32_t id; /* a function, or an index into mpi.names */
    int64_t least, most, sum;
    uint32_t slowest_rank; /* the lowest that has the most */
    uint32_t ranks;        /* that have a cost */
};

typedef ARRAY(struct spread) spread_list;

struct ranks {
    struct job job;
    struct mpi_calls mpi;
    /* The greatest maximum first. */
    spread_list functions; /* self costs */
    spread_list mpi_calls; /* inclusive costs */
};

/* Processes with no rank are left out. */
void ranks_init(struct ranks *ranks, const struct profile *profile, event_id event);
void ranks_deinit(struct ranks *ranks);
