/* Machine code as text, and what it does to the flow of control. */
#pragma once

#include "annotate/binaries.h"

enum syntax { SYNTAX_ATT, SYNTAX_INTEL };

enum flow {
    FLOW_ON,      /* to the next instruction, once */
    FLOW_PADDING, /* nop and int3 */
    FLOW_REPEAT,  /* a string instruction with a rep prefix */
    FLOW_CALL,
    FLOW_BRANCH, /* a conditional jump */
    FLOW_JUMP,
    FLOW_OTHER, /* returns, system calls, traps, and bytes that are no instruction */
};

struct decoded {
    uint8_t length; /* at least 1 */
    enum flow flow;
    uint64_t target; /* of a direct call or jump; else 0 */
    uint64_t slot;   /* the fixed address that an indirect one reads its target from; else 0 */
};

struct decoded decode_instruction(const struct elf_file *file, uint64_t address);

/* The slot that the PLT stub at this address jumps through, or 0. */
uint64_t slot_of_stub(const struct elf_file *file, uint64_t address);

/* The caller frees it. */
char *instruction_text(const struct elf_file *file, uint64_t address, enum syntax syntax);
