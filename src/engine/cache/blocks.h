/* Translated blocks: found by the program's address to run them, and by their own to explain a fault.
 *
 * A block has one way in and one counter. The same instructions may be in several blocks, since counts add up. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/modes.h"

/* How one instruction was translated, as far as a fault in it needs to know. */
struct note {
    uint16_t translated_size;
    uint8_t traits;
    uint8_t length : 4;
    uint8_t borrowed : 4; /* a register whose value is in the spill slot; RAX for none */
    uint8_t is_total_displaced : 1;
    uint8_t is_repeated : 1;
};

struct block {
    uint32_t code; /* offset in the cache; first, for table_search */
    uint32_t previous_in_region;
    uintptr_t address;
    struct code_id id;
    uint32_t first_note;
    uint32_t call_edge;   /* the edge whose count is this block's counter, or 0 */
    uint16_t body_start;  /* from code to the first instruction's translation */
    uint16_t counter_end; /* from code to where the whole block has been counted */
    uint8_t instruction_count;
    uint8_t version;    /* how many earlier translations of volatile code are linked to it */
    uint8_t first_byte; /* which a hlt replaces while the block is out of use */
    bool is_discarded : 1;
    bool counts_jump : 1; /* its counter is also that of its last instruction, as a jump */
    run_mode mode;
};

/* A function can be entered at its block, or just before, where a call's frame is completed. A block that relies on
 * what came before it has no door. */
enum door { DOOR_BODY, DOOR_FRAME, DOOR_NONE };

void blocks_init(uint64_t capacity);

const struct block *block_find(uintptr_t address, enum door door, run_mode mode);
uint32_t block_add(struct region *region, enum door door, struct block block, const struct note *notes);
const struct block *block_at(uint32_t index);
const struct note *block_notes(const struct block *block);

/* The index of the last block that starts at or before an address in the cache, or 0. Needs no lock. */
uint32_t block_search(uintptr_t code);

/* Forgets the region's blocks. A thread that still enters one faults there, and is sent to a new translation. */
void blocks_discard(struct region *region);

/* The same, but so that it can be undone. */
void blocks_suspend(const struct region *region, bool is_suspended);
