/* The signals that wait for their thread to reach an instruction boundary. */
#pragma once

#include "engine/thread.h"

/* Adds an arrival, with all signals blocked. The mask is the one that the kernel is about to go back to; it is changed
 * to hold further signals off until this one has been delivered. */
void arrivals_add(struct thread *thread, uint64_t *kernel_mask, struct arrival arrival);
