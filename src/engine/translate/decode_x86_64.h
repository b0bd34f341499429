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
    INSTRUCTION_REQUEST,  /* the five instructions with which tacho.h speaks to the engine */
    INSTRUCTION_EMULATED, /* the engine's C does its work */
    INSTRUCTION_TRAP,     /* raises a signal */
    /* The rest never go on to the next instruction. */
    INSTRUCTION_JUMP,
    INSTRUCTION_INDIRECT_JUMP,
    INSTRUCTION_RETURN,
    INSTRUCTION_TRANSACTION,
    INSTRUCTION_FAR_TRANSFER,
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

enum emulation {
    EMULATE_CPUID,
    EMULATE_XGETBV,
    EMULATE_RDTSC,
    EMULATE_RDTSCP,
    EMULATE_RDGSBASE,
    EMULATE_WRGSBASE,
    EMULATE_FAR_JUMP,
    EMULATE_FAR_CALL,
    EMULATE_FAR_RETURN,
    EMULATE_IRET,
};

/* Beside the general registers. */
enum { NO_REGISTER = 16, RIP_REGISTER };

enum segment { SEGMENT_NONE, SEGMENT_FS, SEGMENT_GS };

/* The memory operand that an encoding names, but for the value of its displacement. */
struct operand {
    uint8_t base, index;
    uint8_t scale_bits;
    uint8_t segment;
    uint8_t displacement_size;
    uint8_t displacement_unit; /* EVEX counts a short one in units of the operand's size */
};

/* A read or write of memory. One that does both is a write, unless it is locked. */
struct access {
    uint8_t base; /* NO_REGISTER for the named operand */
    int8_t offset;
    uint8_t size;
    uint8_t segment : 2;
    bool is_write : 1;
    bool adds_al : 1; /* xlat */
};

enum { MOST_ACCESSES = 2 };

/* Of a gather or a scatter. */
struct lanes {
    uint8_t count;
    uint8_t indices, mask; /* register numbers */
    bool has_wide_indices : 1, is_evex : 1;
};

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
    uint8_t emulation;
    uint8_t operand_size;
    struct operand operand;
    uint8_t access_count;
    struct access accesses[MOST_ACCESSES]; /* reads first */
    struct lanes lanes;
    int8_t stack_step;                     /* what it adds to rsp, if that is fixed; 1 and -1 stand for its immediate */
    uint16_t registers, registers_written; /* every general register that it uses */
    bool changes_flags : 1;
    bool is_locked : 1, may_retry : 1; /* all but a compare-and-exchange are taken to loop until they succeed */
    bool writes_memory : 1, writes_only_stack : 1;
    bool has_extended_base : 1, has_extended_index : 1;
    bool has_short_addresses : 1;
    bool loads_stack_pointer : 1; /* from somewhere other than the frame */
    bool alters_stack : 1;
};

enum { LONGEST_INSTRUCTION = 15 };

static inline bool is_rip_relative(const struct shape *shape) {
    return shape->operand.base == RIP_REGISTER;
}

static inline bool is_irregular(const struct shape *shape) {
    return shape->kind == INSTRUCTION_REPEATED || shape->lanes.count;
}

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

/* What it adds to rsp; 0 if nothing, or if that is not known. */
int32_t instruction_stack_step(const struct instruction *instruction);

/* The part of the memory operand's address that no register adds: all of it, if the operand is rip-relative. */
uintptr_t instruction_displacement(const struct instruction *instruction);
