/* The exact counts of system calls and signals, as usage rows. */
#pragma once

#include "engine/shared.h"
#include "profile/profile.h"

void add_kernel_entries(struct profile *profile, run_id run, const int64_t system_calls[ENGINE_SYSTEM_CALLS],
                        const int64_t signals[ENGINE_SIGNALS]);
