#include "annotate/disassemble_x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_TEXT = 256, MAX_STUB_INSTRUCTIONS = 3 };

struct zydis_instruction {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const struct elf_file *file, uint64_t address, struct zydis_instruction *instruction) {
    struct span code = elf_file_bytes_at(file, address);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return code.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction->info,
                                                            instruction->operands));
}

static enum flow flow_of(const ZydisDecodedInstruction *info) {
    if (info->mnemonic == ZYDIS_MNEMONIC_NOP || info->mnemonic == ZYDIS_MNEMONIC_INT3)
        return FLOW_PADDING;
    if (info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        return FLOW_REPEAT;
    switch (info->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
        return FLOW_OTHER;
    default:
        return info->mnemonic == ZYDIS_MNEMONIC_UD2 || info->mnemonic == ZYDIS_MNEMONIC_HLT ? FLOW_OTHER : FLOW_ON;
    }
}

struct decoded decode_instruction(const struct elf_file *file, uint64_t address) {
    struct zydis_instruction instruction;
    if (!decode(file, address, &instruction))
        return (struct decoded){.length = 1, .flow = FLOW_OTHER};
    struct decoded decoded = {.length = instruction.info.length, .flow = flow_of(&instruction.info)};
    const ZydisDecodedOperand *operand = &instruction.operands[0];
    ZyanU64 absolute = 0;
    if ((decoded.flow == FLOW_CALL || decoded.flow == FLOW_BRANCH || decoded.flow == FLOW_JUMP) &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction.info, operand, address, &absolute)))
        *(operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? &decoded.target : &decoded.slot) = absolute;
    return decoded;
}

uint64_t slot_of_stub(const struct elf_file *file, uint64_t address) {
    for (int i = 0; i < MAX_STUB_INSTRUCTIONS; i++) {
        struct decoded decoded = decode_instruction(file, address);
        if (decoded.flow != FLOW_ON)
            return decoded.slot;
        address += decoded.length;
    }
    return 0;
}

char *instruction_text(const struct elf_file *file, uint64_t address, enum syntax syntax) {
    static const struct {
        ZydisFormatterProperty name;
        ZyanUPointer value;
    } properties[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, syntax == SYNTAX_ATT ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < LENGTH_OF(properties); i++)
        ZydisFormatterSetProperty(&formatter, properties[i].name, properties[i].value);
    struct zydis_instruction instruction;
    char text[MAX_TEXT];
    bool is_known = decode(file, address, &instruction) &&
                    ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &instruction.info, instruction.operands,
                                                                 instruction.info.operand_count_visible, text,
                                                                 sizeof text, address, NULL));
    if (!is_known)
        return must_strdup("(bad)");
    /* Zydis leaves out the star that tells an indirect call or jump from a direct one. */
    enum flow flow = flow_of(&instruction.info);
    const char *operand = strrchr(text, ' ');
    if (syntax == SYNTAX_ATT && (flow == FLOW_CALL || flow == FLOW_JUMP) && operand && !strchr(text, '*') &&
        instruction.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return must_asprintf("%.*s *%s", (int)(operand - text), text, operand + 1);
    return must_strdup(text);
}
