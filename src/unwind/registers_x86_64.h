/* The registers of one frame. A 32-bit thread's go by the numbers of the 64-bit registers that they are part of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In DWARF's order. */
enum {
    DWARF_RAX,
    DWARF_RDX,
    DWARF_RCX,
    DWARF_RBX,
    DWARF_RSI,
    DWARF_RDI,
    DWARF_RBP,
    DWARF_RSP,
    DWARF_R8,
    DWARF_R10 = 10,
    DWARF_R11,
    DWARF_R12,
    DWARF_R15 = 15,
    DWARF_RIP,
    DWARF_REGISTERS
};

struct frame_registers {
    uint64_t values[DWARF_REGISTERS];
    uint32_t known; /* a bit each */
};

static inline bool register_is_known(const struct frame_registers *registers, uint64_t number) {
    return number < DWARF_REGISTERS && (registers->known >> number & 1);
}

static inline void register_set(struct frame_registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= 1U << number;
}

/* The registers that a call preserves, a bit each. */
static inline uint32_t callee_saved_registers(unsigned word_size) {
    uint32_t common = 1U << DWARF_RBX | 1U << DWARF_RBP;
    return common | (word_size == 8 ? 0xfU << DWARF_R12 : 1U << DWARF_RSI | 1U << DWARF_RDI);
}

/* Our number for the one in a file's CFI, or DWARF_REGISTERS. */
static inline unsigned register_from_cfi(uint64_t number, unsigned word_size) {
    static const uint8_t from_i386[] = {DWARF_RAX, DWARF_RCX, DWARF_RDX, DWARF_RBX, DWARF_RSP,
                                        DWARF_RBP, DWARF_RSI, DWARF_RDI, DWARF_RIP};
    if (word_size == 8)
        return number < DWARF_REGISTERS ? (unsigned)number : DWARF_REGISTERS;
    return number < sizeof from_i386 ? from_i386[number] : DWARF_REGISTERS;
}
