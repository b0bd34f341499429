/* Code for leaving a block: links, calls, tail jumps, and both ends of indirect branches. All of it is written at the
 * end of the hot code. A call's return address is already on the program's stack. The caller holds the engine lock. */
#pragma once

#include "engine/cache/lookup.h"
#include "engine/translate/assemble_x86_64.h"

/* A jump to the target's block, which is in the same function and region. */
void transfer_link(enum x86_condition condition, uintptr_t target, run_mode mode);

/* A call or jump from the site to a known target, after which a call returns to the code written next. The counter
 * counts its executions; with 0 it gets one of its own. Returns the edge that relies on the counter, or 0. */
uint32_t transfer_direct(const struct site *site, const struct place *target, uint32_t counter, bool is_same_region);

/* The same for the target in r10, with rcx spilled. */
void transfer_indirect(const struct site *site);

/* Writes the landing for a site and target that have missed in a slot. Returns where to go on with rcx spilled. */
const uint8_t *transfer_landing(uintptr_t *slot, uintptr_t target);

/* Writes the code for a jump into another function that was left until it was first taken. */
const uint8_t *transfer_tail_jump(uintptr_t site, uintptr_t target, run_mode mode);

struct site transfer_site(const struct place *place, enum site_kind kind, run_mode mode);

/* Whether the function has been seen to bind a symbol lazily. */
bool transfer_is_resolver(uint32_t function);
