/* Encodes the handful of instruction forms that instrumentation needs. */
#pragma once

#include "engine/cache/code.h"
#include "engine/context_x86_64.h"

enum x86_opcode {
    X86_ADD_TO = 0x01,
    X86_ADD_FROM = 0x03,
    X86_ADD_AL = 0x04,
    X86_ESCAPE = 0x0f,
    X86_ADC_BYTE = 0x10,
    X86_SUB_FROM = 0x29,
    X86_CS = 0x2e,
    X86_CMP_WITH = 0x39,
    X86_CMP_FROM = 0x3b,
    X86_DS = 0x3e,
    X86_REX = 0x40,
    X86_PUSH = 0x50,
    X86_POP = 0x58,
    X86_FS = 0x64,
    X86_GS = 0x65,
    X86_OPERAND_SIZE = 0x66,
    X86_ADDRESS_SIZE = 0x67,
    X86_PUSH_IMMEDIATE = 0x68,
    X86_PUSH_SHORT = 0x6a,
    X86_BRANCH_SHORT = 0x70,
    X86_ARITHMETIC_BYTE = 0x80,
    X86_ARITHMETIC_32 = 0x81,
    X86_ARITHMETIC_8 = 0x83,
    X86_TEST = 0x85,
    X86_STORE_BYTE = 0x88,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
    X86_LEA = 0x8d,
    X86_SAHF = 0x9e,
    X86_LAHF = 0x9f,
    X86_MOV_IMMEDIATE = 0xb8,
    X86_SHIFT = 0xc1,
    X86_RET_DROPPING = 0xc2,
    X86_RET = 0xc3,
    X86_STORE_IMMEDIATE = 0xc7,
    X86_SHIFT_ONCE = 0xd1,
    X86_JRCXZ = 0xe3,
    X86_CALL = 0xe8,
    X86_JMP = 0xe9,
    X86_JMP_SHORT = 0xeb,
    X86_HLT = 0xf4,
    X86_GROUP_3 = 0xf7,
    X86_CLC = 0xf8,
    X86_STC = 0xf9,
    X86_GROUP_4 = 0xfe,
    X86_GROUP_5 = 0xff,
    /* After X86_ESCAPE. */
    X86_BRANCH_NEAR = 0x80,
    X86_SET = 0x90,
};

/* What the reg field selects in the arithmetic opcodes, in groups 4 and 5, in group 3, and in shifts. */
enum { X86_DO_ADD = 0, X86_DO_AND = 4, X86_DO_SUB = 5, X86_DO_XOR = 6, X86_DO_CMP = 7 };
enum { X86_DO_INC = 0, X86_DO_DEC = 1, X86_DO_CALL = 2, X86_DO_JMP = 4 };
enum { X86_DO_TEST = 0 };
enum { X86_DO_SHL = 4, X86_DO_SHR = 5 };

enum { X86_REX_W = 8, X86_REX_R = 4, X86_REX_X = 2, X86_REX_B = 1 };
enum { X86_MOD_INDIRECT, X86_MOD_DISP8, X86_MOD_DISP32, X86_MOD_REGISTER };
enum { X86_RM_SIB = 4, X86_RM_RIP = 5, X86_SIB_NO_INDEX = 4, X86_SIB_NO_BASE = 5 };

enum x86_condition {
    X86_IF_OVERFLOW = 0,
    X86_IF_CARRY = 2,
    X86_IF_NO_CARRY = 3,
    X86_IF_EQUAL = 4,
    X86_IF_NOT_EQUAL = 5,
    X86_IF_ABOVE = 7,
    X86_ALWAYS = 16,
    X86_NEVER,
};
enum x86_width { DWORD, QWORD };

static inline bool is_rex(uint8_t byte) {
    return (byte & 0xf0) == X86_REX;
}

/* Segments, sizes, lock, the two repeats, and REX. */
static inline bool is_prefix(uint8_t byte) {
    return (byte & 0xe7) == 0x26 || (byte & 0xfc) == X86_FS || byte == 0xf0 || (byte & 0xfe) == 0xf2 || is_rex(byte);
}

static inline bool fits_8(int64_t value) {
    return value == (int8_t)value;
}

static inline bool fits_32(int64_t value) {
    return value == (int32_t)value;
}

static inline void x86_byte(struct emitter *e, unsigned value) {
    *e->at++ = (uint8_t)value;
}

static inline void x86_dword(struct emitter *e, uint32_t value) {
    __builtin_memcpy(e->at, &value, sizeof value);
    e->at += sizeof value;
}

static inline void x86_qword(struct emitter *e, uint64_t value) {
    __builtin_memcpy(e->at, &value, sizeof value);
    e->at += sizeof value;
}

/* A ModRM or SIB byte. */
static inline uint8_t x86_fields(unsigned top, unsigned middle, unsigned bottom) {
    return (uint8_t)(top << 6 | (middle & 7) << 3 | (bottom & 7));
}

static inline void x86_rex(struct emitter *e, enum x86_width width, unsigned reg, unsigned base) {
    unsigned bits = (width == QWORD ? X86_REX_W : 0) | (reg >= R8 ? X86_REX_R : 0) | (base >= R8 ? X86_REX_B : 0);
    if (bits)
        x86_byte(e, X86_REX | bits);
}

/* opcode reg, rm */
static inline void x86_on_register(struct emitter *e, enum x86_width width, unsigned opcode, unsigned reg,
                                   enum reg rm) {
    x86_rex(e, width, reg, rm);
    x86_byte(e, opcode);
    x86_byte(e, x86_fields(X86_MOD_REGISTER, reg, rm));
}

/* opcode reg, [base + offset] */
static inline void x86_on_memory(struct emitter *e, enum x86_width width, unsigned opcode, unsigned reg, enum reg base,
                                 int32_t offset) {
    unsigned mod = !offset && (base & 7) != X86_RM_RIP ? X86_MOD_INDIRECT
                   : fits_8(offset)                    ? X86_MOD_DISP8
                                                       : X86_MOD_DISP32;
    x86_rex(e, width, reg, base);
    x86_byte(e, opcode);
    x86_byte(e, x86_fields(mod, reg, base));
    if ((base & 7) == X86_RM_SIB)
        x86_byte(e, x86_fields(0, X86_SIB_NO_INDEX, base));
    if (mod == X86_MOD_DISP8)
        x86_byte(e, (uint8_t)offset);
    else if (mod == X86_MOD_DISP32)
        x86_dword(e, (uint32_t)offset);
}

/* opcode reg, [base + (index << scale_bits) + offset], where either register may be absent: a number past the last. */
static inline void x86_on_indexed(struct emitter *e, enum x86_width width, unsigned opcode, unsigned reg, unsigned base,
                                  unsigned index, unsigned scale_bits, int32_t offset) {
    bool has_base = base < REGISTER_COUNT, has_index = index < REGISTER_COUNT;
    if (has_base && !has_index) {
        x86_on_memory(e, width, opcode, reg, base, offset);
        return;
    }
    unsigned bits = (width == QWORD ? X86_REX_W : 0) | (reg >= R8 ? X86_REX_R : 0) |
                    (has_index && index >= R8 ? X86_REX_X : 0) | (has_base && base >= R8 ? X86_REX_B : 0);
    unsigned mod = !has_base || (!offset && (base & 7) != X86_SIB_NO_BASE) ? X86_MOD_INDIRECT
                   : fits_8(offset)                                        ? X86_MOD_DISP8
                                                                           : X86_MOD_DISP32;
    if (bits)
        x86_byte(e, X86_REX | bits);
    x86_byte(e, opcode);
    x86_byte(e, x86_fields(mod, reg, X86_RM_SIB));
    x86_byte(e, x86_fields(scale_bits, has_index ? index : X86_SIB_NO_INDEX, has_base ? base : X86_SIB_NO_BASE));
    if (mod == X86_MOD_DISP8)
        x86_byte(e, (uint8_t)offset);
    else if (mod == X86_MOD_DISP32 || !has_base)
        x86_dword(e, (uint32_t)offset);
}

/* opcode reg, gs:[offset] */
static inline void x86_on_thread(struct emitter *e, enum x86_width width, unsigned opcode, unsigned reg,
                                 size_t offset) {
    x86_byte(e, X86_GS);
    x86_rex(e, width, reg, RAX);
    x86_byte(e, opcode);
    x86_byte(e, x86_fields(X86_MOD_INDIRECT, reg, X86_RM_SIB));
    x86_byte(e, x86_fields(0, X86_SIB_NO_INDEX, X86_SIB_NO_BASE));
    x86_dword(e, (uint32_t)offset);
}

static inline void x86_move(struct emitter *e, enum reg to, enum reg from) {
    x86_on_register(e, QWORD, X86_LOAD, to, from);
}

/* movzx to, al (or cl, dl, bl) */
static inline void x86_zero_extend_byte(struct emitter *e, enum reg to, enum reg from) {
    enum { MOVZX_BYTE = 0xb6 };
    x86_rex(e, DWORD, to, from);
    x86_byte(e, X86_ESCAPE);
    x86_byte(e, MOVZX_BYTE);
    x86_byte(e, x86_fields(X86_MOD_REGISTER, to, from));
}

static inline void x86_immediate(struct emitter *e, int32_t value) {
    if (fits_8(value))
        x86_byte(e, (uint8_t)value);
    else
        x86_dword(e, (uint32_t)value);
}

/* operation reg, value */
static inline void x86_with_constant(struct emitter *e, enum x86_width width, unsigned operation, enum reg reg,
                                     int32_t value) {
    x86_on_register(e, width, fits_8(value) ? X86_ARITHMETIC_8 : X86_ARITHMETIC_32, operation, reg);
    x86_immediate(e, value);
}

static inline void x86_push_constant(struct emitter *e, uint32_t value) {
    x86_byte(e, fits_8((int32_t)value) ? X86_PUSH_SHORT : X86_PUSH_IMMEDIATE);
    x86_immediate(e, (int32_t)value);
}

static inline void x86_return(struct emitter *e, unsigned dropped_bytes) {
    x86_byte(e, X86_RET_DROPPING);
    x86_byte(e, dropped_bytes);
    x86_byte(e, 0);
}

/* X86_PUSH or X86_POP. */
static inline void x86_stack(struct emitter *e, unsigned opcode, enum reg reg) {
    x86_rex(e, DWORD, RAX, reg);
    x86_byte(e, opcode + (reg & 7));
}

/* The shortest of mov r32, imm32; lea r64, [rip + offset]; mov r64, imm64. No flag changes. */
static inline void x86_constant(struct emitter *e, enum reg reg, uint64_t value) {
    enum { LEA_SIZE = 7 };
    int64_t distance = (int64_t)(value - (uintptr_t)e->at - LEA_SIZE);
    if (value <= UINT32_MAX) {
        x86_stack(e, X86_MOV_IMMEDIATE, reg);
        x86_dword(e, (uint32_t)value);
    } else if (fits_32(distance)) {
        x86_rex(e, QWORD, reg, RAX);
        x86_byte(e, X86_LEA);
        x86_byte(e, x86_fields(X86_MOD_INDIRECT, reg, X86_RM_RIP));
        x86_dword(e, (uint32_t)distance);
    } else {
        x86_rex(e, QWORD, RAX, reg);
        x86_byte(e, X86_MOV_IMMEDIATE + (reg & 7));
        x86_qword(e, value);
    }
}

/* Sets the 32-bit displacement that ends at the given place, in one store. */
static inline void x86_patch_displacement(uint8_t *end, const uint8_t *destination) {
    typedef volatile int32_t __attribute__((may_alias, aligned(1))) displacement;
    *(displacement *)(end - 4) = (int32_t)(destination - end);
}

/* Pads with ignored prefixes, so that no other thread can fetch half of a patch to the displacement. */
static inline void x86_align_displacement(struct emitter *e, unsigned opcode_size) {
    enum { FETCH_BYTES = 32 };
    while (((uintptr_t)e->at + opcode_size) % FETCH_BYTES > FETCH_BYTES - 4)
        x86_byte(e, X86_CS);
}

/* jmp or jcc, with a long displacement that never changes. */
static inline void x86_long_jump(struct emitter *e, enum x86_condition condition, const uint8_t *destination) {
    if (condition != X86_ALWAYS)
        x86_byte(e, X86_ESCAPE);
    x86_byte(e, condition == X86_ALWAYS ? X86_JMP : X86_BRANCH_NEAR + condition);
    x86_dword(e, (uint32_t)(destination - (e->at + 4)));
}

static inline void x86_call(struct emitter *e, const uint8_t *destination) {
    x86_byte(e, X86_CALL);
    x86_dword(e, (uint32_t)(destination - (e->at + 4)));
}

/* jmp or jcc, with a displacement that is set afterwards. */
static inline void x86_open_jump(struct emitter *e, enum x86_condition condition) {
    x86_align_displacement(e, condition == X86_ALWAYS ? 1 : 2);
    x86_long_jump(e, condition, e->at);
}

static inline void x86_open_call(struct emitter *e) {
    x86_align_displacement(e, 1);
    x86_call(e, e->at);
}

/* A short forward jump, to wherever x86_land is called with the result. */
static inline uint8_t *x86_skip(struct emitter *e, unsigned opcode) {
    x86_byte(e, opcode);
    x86_byte(e, 0);
    return e->at;
}

static inline void x86_land(const struct emitter *e, uint8_t *skip) {
    skip[-1] = (uint8_t)(e->at - skip);
}

static inline void x86_jump(struct emitter *e, enum x86_condition condition, const uint8_t *destination) {
    if (fits_8(destination - (e->at + 2))) {
        x86_skip(e, condition == X86_ALWAYS ? X86_JMP_SHORT : X86_BRANCH_SHORT + condition);
        e->at[-1] = (uint8_t)(destination - e->at);
    } else {
        x86_long_jump(e, condition, destination);
    }
}
