#include "engine/translate/describe_x86_64.h"

#include "engine/counters.h"
#include "engine/loader/library.h"
#include "engine/runtime/failure.h"
#include "engine/translate/accesses_x86_64.h"
#include "engine/translate/assemble_x86_64.h"
#include "engine/translate/unknown_x86_64.h"

#include <string.h>

static ZydisDecoder decoder;
static __typeof__(ZydisDecoderDecodeFull) *decode_full;

void decoder_init(int library_file) {
    struct library library = library_load(library_file);
    __typeof__(ZydisDecoderInit) *init = library_function(&library, "ZydisDecoderInit");
    decode_full = library_function(&library, "ZydisDecoderDecodeFull");
    library_enter();
    ZyanStatus status = init(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    library_leave();
    ENGINE_ASSERT(ZYAN_SUCCESS(status));
}

static enum instruction_kind kind_by_mnemonic(const ZydisDecodedInstruction *in, bool is_direct) {
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? INSTRUCTION_JUMP : INSTRUCTION_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? INSTRUCTION_CALL : INSTRUCTION_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
        return INSTRUCTION_SYSCALL;
    case ZYDIS_MNEMONIC_XBEGIN:
        return INSTRUCTION_TRANSACTION;
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
        return INSTRUCTION_RCX_BRANCH;
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return INSTRUCTION_TRAP;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_LGS:
        return INSTRUCTION_UNSUPPORTED;
    default:
        return is_direct ? INSTRUCTION_BRANCH : INSTRUCTION_PLAIN;
    }
}

enum { NOT_EMULATED = -1 };

static int emulation_of(const ZydisDecodedInstruction *in) {
    bool is_far = in->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR && in->operand_width >= 32;
    switch (in->mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
        return EMULATE_CPUID;
    case ZYDIS_MNEMONIC_XGETBV:
        return run_settings.is_repeatable ? EMULATE_XGETBV : NOT_EMULATED;
    case ZYDIS_MNEMONIC_RDTSC:
        return run_settings.is_repeatable ? EMULATE_RDTSC : NOT_EMULATED;
    case ZYDIS_MNEMONIC_RDTSCP:
        return run_settings.is_repeatable ? EMULATE_RDTSCP : NOT_EMULATED;
    case ZYDIS_MNEMONIC_RDGSBASE:
        return EMULATE_RDGSBASE;
    case ZYDIS_MNEMONIC_WRGSBASE:
        return EMULATE_WRGSBASE;
    case ZYDIS_MNEMONIC_JMP:
        return is_far ? EMULATE_FAR_JUMP : NOT_EMULATED;
    case ZYDIS_MNEMONIC_CALL:
        return is_far ? EMULATE_FAR_CALL : NOT_EMULATED;
    case ZYDIS_MNEMONIC_RET:
        return is_far ? EMULATE_FAR_RETURN : NOT_EMULATED;
    case ZYDIS_MNEMONIC_IRETQ:
        return EMULATE_IRET;
    default:
        return NOT_EMULATED;
    }
}

static void describe_kind(struct shape *shape, const ZydisDecodedInstruction *in) {
    shape->kind = kind_by_mnemonic(in, in->raw.imm[0].is_relative);
    shape->condition = shape->kind == INSTRUCTION_BRANCH ? in->opcode & 15 : X86_ALWAYS;
    if (in->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || (in->raw.imm[0].is_relative && in->raw.imm[0].size == 16))
        shape->kind = INSTRUCTION_UNSUPPORTED;
    int emulation = emulation_of(in);
    if (emulation != NOT_EMULATED) {
        shape->emulation = (uint8_t)emulation;
        shape->kind = emulation >= EMULATE_FAR_JUMP ? INSTRUCTION_FAR_TRANSFER : INSTRUCTION_EMULATED;
    }
    if (in->meta.category == ZYDIS_CATEGORY_STRINGOP &&
        (in->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))) {
        shape->kind = INSTRUCTION_REPEATED;
        if (in->cpu_flags->modified & ZYDIS_CPUFLAG_ZF)
            shape->condition = in->attributes & ZYDIS_ATTRIB_HAS_REPNE ? X86_IF_NOT_EQUAL : X86_IF_EQUAL;
    }
    if (in->mnemonic == ZYDIS_MNEMONIC_ENDBR64 || in->mnemonic == ZYDIS_MNEMONIC_NOP)
        shape->plt_role = PLT_MARKER;
    else if (in->mnemonic == ZYDIS_MNEMONIC_PUSH || (in->mnemonic == ZYDIS_MNEMONIC_MOV && in->raw.imm[0].size))
        shape->plt_role = PLT_ARGUMENT;
}

/* Only instructions that always write the flags count as replacing them: a shift by zero, for one, does not. */
static unsigned flags_replaced(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADC:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_CMPXCHG:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_POPCNT:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_PTEST:
    case ZYDIS_MNEMONIC_SBB:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VPTEST:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_XADD:
    case ZYDIS_MNEMONIC_XOR:
        return FLAG_ALL;
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_INC:
        return FLAG_OTHERS;
    default:
        return 0;
    }
}

static void describe_flags(struct shape *shape, const ZydisDecodedInstruction *in) {
    enum { OTHERS = ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF };
    ZydisAccessedFlagsMask tested = in->cpu_flags->tested;
    shape->flags_read = (tested & ZYDIS_CPUFLAG_CF ? FLAG_CARRY : 0) | (tested & OTHERS ? FLAG_OTHERS : 0);
    shape->flags_replaced = (uint8_t)flags_replaced(in->mnemonic);
    shape->changes_flags =
        in->cpu_flags->modified | in->cpu_flags->set_0 | in->cpu_flags->set_1 | in->cpu_flags->undefined;
    if (in->mnemonic == ZYDIS_MNEMONIC_PUSHF || in->mnemonic == ZYDIS_MNEMONIC_PUSHFQ ||
        in->mnemonic == ZYDIS_MNEMONIC_LAHF || in->mnemonic == ZYDIS_MNEMONIC_ADOX ||
        shape->kind == INSTRUCTION_SYSCALL || shape->kind == INSTRUCTION_TRAP)
        shape->flags_read = FLAG_ALL;
}

static void use_register(struct shape *shape, ZydisRegister name, unsigned field, bool is_read, bool is_written) {
    int reg = general_register(name);
    if (reg == NOT_GENERAL)
        return;
    shape->registers |= (uint16_t)(1 << reg);
    shape->registers_written |= (uint16_t)(is_written << reg);
    unsigned stolen = reg == R10 ? STOLEN_R10 : reg == R11 ? STOLEN_R11 : 0;
    shape->stolen_read |= is_read ? stolen : 0;
    shape->stolen_written |= is_written ? stolen : 0;
    shape->r11_fields |= reg == R11 ? field : 0;
}

/* Others may leave some or all of their destination as it was. */
static bool replaces_destination(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operand) {
    return operand->size >= 32 && operand->actions == ZYDIS_OPERAND_ACTION_WRITE &&
           (in->mnemonic == ZYDIS_MNEMONIC_MOV || in->mnemonic == ZYDIS_MNEMONIC_MOVZX ||
            in->mnemonic == ZYDIS_MNEMONIC_MOVSX || in->mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
            in->mnemonic == ZYDIS_MNEMONIC_LEA || in->mnemonic == ZYDIS_MNEMONIC_POP);
}

static void describe_register(struct shape *shape, const ZydisDecodedInstruction *in,
                              const ZydisDecodedOperand *operand) {
    static const uint8_t fields[ZYDIS_OPERAND_ENCODING_MAX_VALUE + 1] = {
        [ZYDIS_OPERAND_ENCODING_MODRM_REG] = FIELD_REG,
        [ZYDIS_OPERAND_ENCODING_MODRM_RM] = FIELD_RM,
        [ZYDIS_OPERAND_ENCODING_OPCODE] = FIELD_OPCODE,
        [ZYDIS_OPERAND_ENCODING_NDSNDD] = FIELD_VVVV,
    };
    bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    use_register(shape, operand->reg.value, fields[operand->encoding], !replaces_destination(in, operand), is_written);
    shape->alters_stack |= is_written && general_register(operand->reg.value) == RSP;
    if (is_written && operand->reg.value == ZYDIS_REGISTER_GS)
        shape->kind = INSTRUCTION_UNSUPPORTED;
}

static uint8_t address_register(ZydisRegister name) {
    if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP)
        return RIP_REGISTER;
    return general_register(name) == NOT_GENERAL ? NO_REGISTER : (uint8_t)general_register(name);
}

static void describe_memory(struct shape *shape, const ZydisDecodedInstruction *in,
                            const ZydisDecodedOperand *operand) {
    const ZydisDecodedOperandMem *memory = &operand->mem;
    use_register(shape, memory->base, in->attributes & ZYDIS_ATTRIB_HAS_SIB ? FIELD_BASE : FIELD_RM, true, false);
    use_register(shape, memory->index, FIELD_INDEX, true, false);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        shape->alters_stack |= memory->base == ZYDIS_REGISTER_RSP || memory->base == ZYDIS_REGISTER_RBP;
        shape->writes_only_stack = memory->base == ZYDIS_REGISTER_RSP;
        shape->writes_memory = true;
    }
    uint8_t segment = segment_of(in, memory);
    bool is_named = operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
    if (segment == SEGMENT_GS && (!is_named || memory->type != ZYDIS_MEMOP_TYPE_MEM))
        shape->kind = INSTRUCTION_UNSUPPORTED;
    if (is_named)
        shape->operand = (struct operand){
            .base = address_register(memory->base),
            .index = address_register(memory->index),
            .scale_bits = (uint8_t)(memory->scale ? __builtin_ctz(memory->scale) : 0),
            .segment = segment,
            .displacement_size = in->raw.disp.size / 8,
            .displacement_unit = (uint8_t)(in->raw.disp.value ? memory->disp.value / in->raw.disp.value : 1),
        };
}

static bool loads_stack_pointer(const ZydisDecodedInstruction *in, const ZydisDecodedOperand *operands) {
    bool names_rsp = false;
    for (unsigned index = 0; index < in->operand_count_visible; index++)
        names_rsp |= operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                     operands[index].reg.value == ZYDIS_REGISTER_RSP &&
                     (operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
    if (!names_rsp || in->mnemonic == ZYDIS_MNEMONIC_ADD || in->mnemonic == ZYDIS_MNEMONIC_SUB ||
        in->mnemonic == ZYDIS_MNEMONIC_AND)
        return false;
    ZydisRegister source = in->mnemonic == ZYDIS_MNEMONIC_LEA ? operands[1].mem.base
                           : in->mnemonic == ZYDIS_MNEMONIC_MOV && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER
                               ? operands[1].reg.value
                               : ZYDIS_REGISTER_NONE;
    return source != ZYDIS_REGISTER_RSP && source != ZYDIS_REGISTER_RBP;
}

/* The vector prefixes store these bits inverted. */
static void describe_extensions(struct shape *shape, const ZydisDecodedInstruction *in) {
    switch (in->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        shape->has_extended_base = in->raw.vex.size == 3 && !in->raw.vex.B;
        shape->has_extended_index = in->raw.vex.size == 3 && !in->raw.vex.X;
        break;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        shape->has_extended_base = !in->raw.xop.B;
        shape->has_extended_index = !in->raw.xop.X;
        break;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        shape->has_extended_base = !in->raw.evex.B;
        shape->has_extended_index = !in->raw.evex.X;
        break;
    default:
        shape->has_extended_base = in->raw.rex.B;
        shape->has_extended_index = in->raw.rex.X;
    }
}

struct shape describe(const uint8_t *bytes, size_t available) {
    static ZydisDecodedInstruction in;
    static ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    library_enter();
    ZyanStatus status = available ? decode_full(&decoder, bytes, available, &in, operands) : ZYDIS_STATUS_NO_MORE_DATA;
    /* A displacement of 0 does not show its unit. */
    if (ZYAN_SUCCESS(status) && in.raw.disp.size == 8 && !in.raw.disp.value) {
        uint8_t changed[LONGEST_INSTRUCTION];
        memcpy(changed, bytes, in.length);
        changed[in.raw.disp.offset] = 1;
        status = decode_full(&decoder, changed, in.length, &in, operands);
    }
    library_leave();
    if (status == ZYDIS_STATUS_NO_MORE_DATA)
        return (struct shape){.length = 1, .kind = INSTRUCTION_CUT, .flags_read = FLAG_ALL};
    if (!ZYAN_SUCCESS(status))
        return describe_unknown(bytes, available);

    struct shape shape = {
        .length = in.length,
        .head_length = in.raw.disp.size     ? in.raw.disp.offset
                       : in.raw.imm[0].size ? in.raw.imm[0].offset
                                            : in.length,
        .modrm_offset = in.raw.modrm.offset,
        .operand_size = in.operand_width / 8,
        .operand = {.base = NO_REGISTER, .index = NO_REGISTER},
        .has_short_addresses = in.address_width == 32,
        .loads_stack_pointer = loads_stack_pointer(&in, operands),
    };
    describe_kind(&shape, &in);
    describe_flags(&shape, &in);
    describe_extensions(&shape, &in);
    for (unsigned index = 0; index < in.operand_count; index++) {
        if (operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER)
            describe_register(&shape, &in, &operands[index]);
        else if (operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY)
            describe_memory(&shape, &in, &operands[index]);
    }
    describe_accesses(&shape, &in, operands);
    return shape;
}
