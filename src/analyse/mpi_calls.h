/* Which functions are MPI's, and the call that each stands for. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_MPI_CALLS CLEANUP(mpi_calls_deinit)

struct mpi_calls {
    struct interner names; /* as in C, which a call's profiling and Fortran names share */
    uint32_t *of_function; /* the index of its name plus 1, or 0 */
};

void mpi_calls_init(struct mpi_calls *calls, const struct profile *profile);
void mpi_calls_deinit(struct mpi_calls *calls);
