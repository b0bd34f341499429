/* A rule says how to get from a frame at one address to its caller's. The CFA is the caller's stack pointer. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/registers_x86_64.h"

enum rule_kind {
    RULE_NONE,          /* nothing is known, so the frame pointer is worth a try */
    RULE_OFFSETS,       /* the CFA is a register plus an offset, and the return address lies just below it */
    RULE_EXPRESSIONS,   /* anything else that CFI can say */
    RULE_SIGNAL_RETURN, /* the stack holds the kernel's record of the interrupted registers */
    RULE_STACK_SWITCH,  /* the frame pointer leads to another stack */
    RULE_ROOT,          /* there is no caller */
};

enum call_kind { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

enum { MAX_SAVED_REGISTERS = 6 };

/* In a list of expressions, each has a heading: its `number` is a register or EXPRESSION_CFA, and its `number2` is how
 * many operations follow. The CFA's comes first. */
enum { EXPRESSION_CFA = DWARF_REGISTERS, EXPRESSION_END };

struct rule {
    const Dwarf_Op *expressions;
    uint32_t function; /* an index into the function map */
    int32_t cfa_offset;
    uint32_t kept_registers;                    /* those that the caller has too, a bit each */
    int16_t saved_offsets[MAX_SAVED_REGISTERS]; /* from the CFA */
    uint8_t saved_registers[MAX_SAVED_REGISTERS];
    uint8_t saved_count;
    uint8_t cfa_register;
    uint8_t kind;         /* enum rule_kind */
    bool is_signal_frame; /* so the caller was interrupted, and made no call */
    bool is_return_site;  /* the next byte is one that a return can come to */
    bool is_simulated;    /* so it is less sure than CFI */
    bool follows_clone;   /* so a new thread starts here, with no caller */
};

static inline void rule_save_register(struct rule *rule, unsigned number, int64_t offset) {
    rule->kept_registers &= ~(1U << number);
    if (offset != (int16_t)offset || rule->saved_count == MAX_SAVED_REGISTERS)
        return;
    rule->saved_registers[rule->saved_count] = (uint8_t)number;
    rule->saved_offsets[rule->saved_count++] = (int16_t)offset;
}
