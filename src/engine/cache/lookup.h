/* How an indirect branch finds its translation without leaving the cache.
 *
 * Each site has a salt, unique in its table, and jumps through the slot (target + salt) mod 65536. The slot leads to a
 * chain of landings, each of which checks for one target. Slot and target determine the salt, so a landing serves one
 * site, and can count its edge without any further test. The caller holds the engine lock. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/modes.h"

enum site_kind {
    SITE_CALL,
    SITE_JUMP,
    SITE_UNWINDING_JUMP, /* follows a load of the stack pointer, as in longjmp */
    SITE_LAZY_BINDING,   /* the PLT's jump to the resolver */
};

/* An instruction that transfers control, with the PLT stubs that have been folded into it. */
struct site {
    uintptr_t address, return_address;
    struct code_id id;
    uint32_t function;
    enum site_kind kind;
    uint32_t stub_instructions;
    bool are_flags_live_on_return;
    run_mode mode;
    uint32_t lookup, after; /* offsets of the table jump, and of the code that a call returns to */
    uintptr_t predicted;    /* the address of its indirect branch, if that is simulated */
    uint32_t misprediction_counter;
    uint32_t bound_site; /* for lazy binding, the site that is waiting for the symbol */
};

/* Where a site's branch goes: through slot (target + salt) mod 65536 of the table. */
struct lookup_route {
    const uintptr_t *table;
    uint16_t salt;
};

void lookup_init(uint64_t capacity);

uint32_t lookup_add_site(const struct site *site, struct lookup_route *route);
struct site *lookup_site(uint32_t index);

/* The site that missed in this slot with this target. */
uint32_t lookup_site_for(const uintptr_t *slot, uintptr_t target);

/* Puts a landing, which must go on to the slot's present contents when it fails, at the head of the chain. */
void lookup_add_landing(struct region *target_region, uintptr_t *slot, const uint8_t *landing);

void lookup_discard_landings(struct region *region);
