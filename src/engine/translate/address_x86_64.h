/* The address that one of the program's instructions is about to touch. */
#pragma once

#include "engine/cache/code.h"
#include "engine/context_x86_64.h"
#include "engine/translate/decode_x86_64.h"

/* In place of scale bits: only the low byte of the index is added. */
enum { INDEX_IS_BYTE = 4 };

/* segment + base + (index << scale_bits) + displacement */
struct address {
    uint8_t base, index; /* either may be NO_REGISTER */
    uint8_t scale_bits;
    uint8_t segment;
    bool is_short; /* cut to 32 bits before the segment is added */
    uintptr_t displacement;
};

struct address address_of_operand(const struct instruction *instruction);

struct address address_of_access(const struct instruction *instruction, unsigned index);

static inline bool address_is_fixed(struct address address) {
    return address.base == NO_REGISTER && address.index == NO_REGISTER && !address.segment && !address.is_short;
}

bool address_uses_stolen(struct address address);

/* From the registers in the context. */
uintptr_t address_value(struct address address, const struct context *context);

/* Changes only the destination, which the address does not use unless it is r10. The total must be in r11. */
void emit_address(struct emitter *e, enum reg destination, struct address address);
