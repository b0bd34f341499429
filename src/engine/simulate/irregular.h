/* Instructions whose accesses depend on more than their address: repeated string instructions, gathers and scatters.
 * Translated code leaves the cache for them. */
#pragma once

#include "engine/cache/objects.h"
#include "engine/thread.h"
#include "engine/translate/decode_x86_64.h"

/* Returns a number for irregular_simulate. The caller holds the engine lock. */
uint32_t irregular_add(const struct instruction *instruction, struct code_id place, run_mode mode);

/* Before a gather or scatter; or after a string instruction, with the rcx that it began with in the scratch register.
 * Needs no lock. */
void irregular_simulate(struct thread *thread, uint32_t number);

/* For the elements that a string instruction did before a fault. The caller holds the engine lock. */
void irregular_simulate_cut(struct thread *thread, uintptr_t address, uint64_t elements);
