/* Where a run takes place. */
#pragma once

#include "profile/profile.h"

const char *host_name(void);

/* Whether a parallel launcher started this process, and as which rank. */
bool find_mpi_rank(uint32_t *rank);

/* A run that starts now, on this machine. */
run_id add_run_here(struct profile *profile, const char *collector, char *const *command);

/* Gives a process its run, with that run's host and rank. */
void place_process_here(const struct profile *profile, run_id run, struct process *process);
