/* Where a run takes place. */
#pragma once

#include "profile/profile.h"

const char *host_name(void);

/* Whether a parallel launcher started this process, and as which rank. */
bool find_mpi_rank(uint32_t *rank);

/* 0 if the launcher does not say. */
uint32_t mpi_rank_count(void);

/* A run that starts now, on this machine. */
run_id add_run_here(struct profile *profile, const char *collector, char *const *command);
