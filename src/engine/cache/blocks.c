#include "engine/cache/blocks.h"

#include "engine/cache/code.h"
#include "engine/runtime/table.h"
#include "engine/translate/assemble_x86_64.h"

static struct table blocks, notes;
static struct map by_address[MODE_COUNT][DOOR_NONE];

void blocks_init(uint64_t capacity) {
    table_init(&blocks, sizeof(struct block), capacity, "blocks");
    table_init(&notes, sizeof(struct note), 8 * capacity, "instructions");
}

const struct block *block_find(uintptr_t address, enum door door, run_mode mode) {
    uint32_t index = map_get(&by_address[mode % MODE_COUNT][door], map_mix(mode_context(mode), address));
    return index && !block_at(index)->is_discarded ? block_at(index) : NULL;
}

uint32_t block_add(struct region *region, enum door door, struct block block, const struct note *new_notes) {
    block.previous_in_region = region->last_block;
    block.first_note = notes.count;
    block.first_byte = *code_address(block.code);
    for (unsigned index = 0; index < block.instruction_count; index++)
        table_append(&notes, &new_notes[index]);
    region->last_block = table_append(&blocks, &block);
    if (door != DOOR_NONE)
        map_set(&by_address[block.mode % MODE_COUNT][door], map_mix(mode_context(block.mode), block.address),
                region->last_block);
    return region->last_block;
}

const struct block *block_at(uint32_t index) {
    return table_at(&blocks, index);
}

const struct note *block_notes(const struct block *block) {
    return table_at(&notes, block->first_note);
}

uint32_t block_search(uintptr_t code) {
    return table_search(&blocks, code_offset((const void *)code));
}

void blocks_suspend(const struct region *region, bool is_suspended) {
    for (uint32_t index = region->last_block; index; index = block_at(index)->previous_in_region) {
        struct block *block = table_at(&blocks, index);
        block->is_discarded = is_suspended;
        if (block->instruction_count)
            __atomic_store_n(code_address(block->code), is_suspended ? X86_HLT : block->first_byte, __ATOMIC_RELEASE);
    }
}

void blocks_discard(struct region *region) {
    blocks_suspend(region, true);
    region->last_block = 0;
}
