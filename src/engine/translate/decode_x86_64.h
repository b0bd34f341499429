/* What translation needs to know about an instruction.
 *
 * None of it depends on the displacement or the immediates, so instructions that differ only in those share a shape.
 * Zydis decodes each shape once. The caller holds the engine lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_REPEATED, /* a string instruction with a rep prefix */
    /* The rest end a block. */
    INSTRUCTION_BRANCH,
    INSTRUCTION_RCX_BRANCH, /* loop and jrcxz, which have no long form */
    INSTRUCTION_CALL,
    INSTRUCTION_INDIRECT_CALL,
    INSTRUCTION_SYSCALL,
    INSTRUCTION_TRAP, /* raises a signal */
    /* The rest never go on to the next instruction. */
    INSTRUCTION_JUMP,
    INSTRUCTION_INDIRECT_JUMP,
    INSTRUCTION_RETURN,
    INSTRUCTION_TRANSACTION,
    /* The rest cannot be translated. */
    INSTRUCTION_UNSUPPORTED,
    INSTRUCTION_UNDECODABLE,
    INSTRUCTION_CUT, /* runs into memory that is not code */
};

/* What a PLT stub may be made of. */
enum plt_role { PLT_FOREIGN, PLT_MARKER, PLT_ARGUMENT };

enum { FLAG_CARRY = 1, FLAG_OTHERS = 2, FLAG_ALL = 3 };

enum { STOLEN_R10 = 1, STOLEN_R11 = 2 };

/* The fields of an encoding that can name a register. */
enum { FIELD_REG = 1, FIELD_RM = 2, FIELD_BASE = 4, FIELD_INDEX = 8, FIELD_OPCODE = 16, FIELD_VVVV = 32 };

struct shape {
    uint8_t length;
    uint8_t kind;
    uint8_t head_length; /* the bytes before the displacement and immediates */
    uint8_t modrm_offset;
    uint8_t condition; /* of a branch, or under which a repetition goes on */
    uint8_t flags_read, flags_replaced;
    uint8_t stolen_read, stolen_written;
    uint8_t r11_fields;
    uint8_t plt_role;
    uint16_t registers; /* every general register that it uses */
    bool is_rip_relative : 1;
    bool has_extended_base : 1, has_extended_index : 1;
    bool has_short_addresses : 1, is_fs_relative : 1;
    bool loads_stack_pointer : 1; /* from somewhere other than the frame */
    bool alters_stack : 1;
};

enum { LONGEST_INSTRUCTION = 15 };

struct instruction {
    uintptr_t address;
    struct shape shape;
};

/* Loads Zydis from the open file, and closes that. */
void decoder_init(int library_file);

/* Reads no byte at or past the limit. */
struct instruction decode(uintptr_t address, uintptr_t limit);

static inline const uint8_t *instruction_bytes(const struct instruction *instruction) {
    return (const uint8_t *)instruction->address;
}

static inline uintptr_t instruction_end(const struct instruction *instruction) {
    return instruction->address + instruction->shape.length;
}

/* Where a direct jump, branch or call goes. */
uintptr_t instruction_target(const struct instruction *instruction);

/* What a rip-relative operand points at. */
uintptr_t instruction_operand_address(const struct instruction *instruction);
