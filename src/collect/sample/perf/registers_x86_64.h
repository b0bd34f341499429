/* The registers in a perf sample. */
#pragma once

#include "collect/sample/address_space.h"

/* ax, bx, cx, dx, si, di, bp, sp and ip; then r8 to r15. */
enum { PERF_SAMPLED_REGISTERS = 0xff01ff };

static inline void read_perf_registers(struct thread_snapshot *snapshot, const uint64_t values[DWARF_REGISTERS],
                                       bool is_in_kernel) {
    static const uint8_t first[] = {DWARF_RAX, DWARF_RBX, DWARF_RCX, DWARF_RDX, DWARF_RSI,
                                    DWARF_RDI, DWARF_RBP, DWARF_RSP, DWARF_RIP};
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        snapshot->registers[i < LENGTH_OF(first) ? first[i] : DWARF_R8 + i - LENGTH_OF(first)] = values[i];
    snapshot->known_registers = (1 << DWARF_REGISTERS) - 1;
    /* The syscall instruction leaves its return address in rcx. */
    snapshot->is_in_syscall = is_in_kernel && snapshot->registers[DWARF_RCX] == snapshot->registers[DWARF_RIP];
}
