/* The exact counts of system calls and signals, which become usage rows. Those belong to the run, not to its parts. */
#pragma once

#include "engine/shared.h"
#include "profile/profile.h"

struct kernel_entries {
    int64_t system_calls[ENGINE_SYSTEM_CALLS], signals[ENGINE_SIGNALS];
};

/* Zeroing discards only those of the open part. */
struct kernel_account {
    struct kernel_entries open, dumped;
};

struct kernel_entries kernel_entries_of(const struct engine_thread_header *header);

/* Adds the difference. `before` may be NULL. */
void kernel_entries_add(struct kernel_entries *sum, const struct kernel_entries *now,
                        const struct kernel_entries *before);

void kernel_account_close(struct kernel_account *account);

void add_kernel_entries(struct profile *profile, run_id run, const struct kernel_entries *entries);
