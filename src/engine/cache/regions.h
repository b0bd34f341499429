/* The parts of the address space that hold code, followed through mmap, mprotect and their kin.
 *
 * A region is the unit of invalidation: a change to it discards all its translations, or suspends them. Translations
 * are linked directly only within a region, and look ahead only within it. The caller holds the engine lock. */
#pragma once

#include "engine/cache/objects.h"

#include <stdbool.h>

struct region {
    uintptr_t start, end;
    int protection;
    bool is_shared;
    bool is_pristine; /* holds its file's bytes */
    bool is_dormant;  /* unmapped, with its translations kept in case the same file comes back here */
    uint64_t flips;   /* changes of protection that found it translated */
    struct object *object;
    uintptr_t bias;                    /* from the object's addresses to the process's */
    uint32_t last_block, last_landing; /* lists of what to discard */
};

/* The executable region that holds the address, or NULL. The pointer lasts until the regions change. */
struct region *region_at(uintptr_t address);

/* Owns the landings for addresses that are not code. They are discarded whenever there is new code. */
struct region *region_of_no_code(void);

/* Whether the code can change under its translations, so that each block must check its bytes before it runs. */
bool region_is_volatile(const struct region *region);

/* Notes a new mapping of code, whose first byte is the given one of its object. */
void regions_map(uintptr_t start, uintptr_t end, int protection, bool is_shared, struct code_id first);
void regions_unmap(uintptr_t start, uintptr_t end);
void regions_protect(uintptr_t start, uintptr_t end, int protection);
/* For the main stack, from an address in it down to as far as it may grow. */
void regions_protect_stack(uintptr_t end, int protection);
void regions_move(uintptr_t old_start, uintptr_t old_end, uintptr_t new_start, uintptr_t new_end);

/* All that the engine knows of one address. */
struct place {
    uintptr_t address;
    struct region *region; /* NULL where there is no code */
    struct code_id id;
    uint32_t function; /* named by the counter of its open activations */
    uintptr_t run_end; /* where the function or the region ends */
    bool is_entry, is_plt;
    uint8_t roles; /* the rest of its range's flags */
};

struct place place_at(uintptr_t address);
