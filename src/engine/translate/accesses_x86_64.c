#include "engine/translate/accesses_x86_64.h"

#include "engine/context_x86_64.h"

int general_register(ZydisRegister reg) {
    if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15)
        return (int)(reg - ZYDIS_REGISTER_RAX);
    if (reg >= ZYDIS_REGISTER_EAX && reg <= ZYDIS_REGISTER_R15D)
        return (int)(reg - ZYDIS_REGISTER_EAX);
    if (reg >= ZYDIS_REGISTER_AX && reg <= ZYDIS_REGISTER_R15W)
        return (int)(reg - ZYDIS_REGISTER_AX);
    /* The byte registers run al to bl, ah to bh, then spl to r15b. */
    if (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_R15B)
        return (int)(reg - (reg < ZYDIS_REGISTER_AH ? ZYDIS_REGISTER_AL : ZYDIS_REGISTER_AH));
    return NOT_GENERAL;
}

enum segment segment_of(const ZydisDecodedInstruction *in, const ZydisDecodedOperandMem *memory) {
    if (memory->type == ZYDIS_MEMOP_TYPE_AGEN || in->mnemonic == ZYDIS_MNEMONIC_NOP)
        return SEGMENT_NONE;
    return memory->segment == ZYDIS_REGISTER_FS   ? SEGMENT_FS
           : memory->segment == ZYDIS_REGISTER_GS ? SEGMENT_GS
                                                  : SEGMENT_NONE;
}

/* These name an address, but move no data. */
static bool is_hint(const ZydisDecodedInstruction *in) {
    switch (in->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_MPX:
        return true;
    default:
        return in->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

static bool is_stack_pointer(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && general_register(operand->reg.value) == RSP;
}

static int8_t stack_step(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands) {
    bool is_by_constant = is_stack_pointer(&operands[0]) && in->operand_width == 64 && in->raw.imm[0].size;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return (int8_t)(-in->operand_width / 8);
    case ZYDIS_MNEMONIC_POP:
        return (int8_t)(is_stack_pointer(&operands[0]) ? 0 : in->operand_width / 8);
    case ZYDIS_MNEMONIC_ADD:
        return (int8_t)is_by_constant;
    case ZYDIS_MNEMONIC_SUB:
        return (int8_t)-is_by_constant;
    default:
        return 0;
    }
}

static uint8_t vector_number(ZydisRegister reg) {
    return (uint8_t)((reg - ZYDIS_REGISTER_XMM0) % (ZYDIS_REGISTER_YMM0 - ZYDIS_REGISTER_XMM0));
}

static struct lanes describe_lanes(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands,
                                   const ZydisDecodedOperand *memory) {
    enum { VEX_MASK_OPERAND = 2 };
    bool is_evex = in->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX, has_wide_indices = in->opcode & 1;
    return (struct lanes){
        .count = (uint8_t)(in->avx.vector_length / (has_wide_indices ? 64 : memory->size)),
        .indices = vector_number(memory->mem.index),
        .mask = is_evex ? in->raw.evex.aaa : vector_number(operands[VEX_MASK_OPERAND].reg.value),
        .has_wide_indices = has_wide_indices,
        .is_evex = is_evex,
    };
}

static void add_access(struct shape *shape, const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operand,
                       bool is_write) {
    enum { LONGEST = 64 };
    bool is_named = operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    bool is_on_stack = general_register(operand->mem.base) == RSP;
    struct access access = {
        .base = (uint8_t)(is_named ? NO_REGISTER : general_register(operand->mem.base)),
        .size = (uint8_t)(operand->size && operand->size / 8 < LONGEST ? (operand->size + 7) / 8 : LONGEST),
        .segment = segment_of(in, &operand->mem),
        .is_write = is_write,
        .adds_al = in->mnemonic == ZYDIS_MNEMONIC_XLAT,
    };
    /* A push writes below rsp, and a pop to memory has moved it by then. */
    if (is_on_stack && is_write)
        access.offset = (int8_t)(!is_named ? -access.size : in->mnemonic == ZYDIS_MNEMONIC_POP ? access.size : 0);
    if (shape->access_count < MOST_ACCESSES && access.base <= NO_REGISTER)
        shape->accesses[shape->access_count++] = access;
}

void describe_accesses(struct shape *shape, const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands) {
    shape->stack_step = stack_step(in, operands);
    if (is_hint(in) || shape->kind >= INSTRUCTION_FAR_TRANSFER || shape->kind == INSTRUCTION_TRAP)
        return;
    shape->is_locked =
        (in->attributes & ZYDIS_ATTRIB_HAS_LOCK) || (in->mnemonic == ZYDIS_MNEMONIC_XCHG && shape->writes_memory);
    shape->may_retry = shape->is_locked && in->mnemonic != ZYDIS_MNEMONIC_CMPXCHG &&
                       in->mnemonic != ZYDIS_MNEMONIC_CMPXCHG8B && in->mnemonic != ZYDIS_MNEMONIC_CMPXCHG16B;
    for (int is_write = 0; is_write <= 1; is_write++)
        for (const ZydisDecodedOperand *operand = operands; operand < operands + in->operand_count; operand++) {
            if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
                continue;
            bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
            if (writes == is_write || shape->may_retry)
                add_access(shape, in, operand, is_write);
            if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
                shape->lanes = describe_lanes(in, operands, operand);
        }
}
