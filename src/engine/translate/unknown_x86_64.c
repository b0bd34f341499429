#include "engine/translate/unknown_x86_64.h"

#include "engine/translate/assemble_x86_64.h"

#include <string.h>

enum { VEX_2 = 0xc5, VEX_3 = 0xc4, EVEX = 0x62, ESCAPE_38 = 0x38, ESCAPE_3A = 0x3a };
enum opcode_map { MAP_NONE, MAP_0F, MAP_0F38, MAP_0F3A, MAP_HALF_1 = 5, MAP_HALF_2 };

/* What comes before the opcode. */
struct preamble {
    unsigned length, map;
    unsigned extensions; /* as the bits of REX */
    unsigned vvvv;
};

static struct preamble read_preamble(const uint8_t *bytes, struct shape *shape) {
    unsigned at = 0, rex = 0;
    for (; at < LONGEST_INSTRUCTION && is_prefix(bytes[at]); at++) {
        rex = is_rex(bytes[at]) ? bytes[at] : 0;
        shape->has_short_addresses |= bytes[at] == X86_ADDRESS_SIZE;
        if (bytes[at] == X86_FS || bytes[at] == X86_GS)
            shape->operand.segment = bytes[at] == X86_FS ? SEGMENT_FS : SEGMENT_GS;
    }
    /* The vector prefixes store register numbers inverted. */
    unsigned first = bytes[at + 1], inverse = first ^ 0xffU, vvvv = (bytes[at + 2] ^ 0xffU) >> 3 & 15;
    switch (bytes[at]) {
    case VEX_2:
        return (struct preamble){at + 2, MAP_0F, inverse >> 5 & X86_REX_R, inverse >> 3 & 15};
    case VEX_3:
        return (struct preamble){at + 3, first & 31, inverse >> 5, vvvv};
    case EVEX:
        /* Other values of these two bits name registers past r15. */
        return (struct preamble){at + 4, bytes[at + 2] & 4 ? first & 15 : MAP_NONE, inverse >> 5, vvvv};
    case X86_ESCAPE:
        return (struct preamble){at + 2,
                                 first == ESCAPE_38   ? MAP_0F38
                                 : first == ESCAPE_3A ? MAP_0F3A
                                                      : MAP_NONE,
                                 rex & 7, RAX};
    default:
        return (struct preamble){.length = at};
    }
}

static bool has_immediate(unsigned map, uint8_t opcode) {
    bool is_shuffle_or_compare = (opcode & 0xfc) == 0x70 || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6);
    return map == MAP_0F3A || (map == MAP_0F && is_shuffle_or_compare);
}

static uint8_t extend(unsigned field, unsigned bit) {
    return (uint8_t)((field & 7) + (bit ? R8 : 0));
}

static void read_memory_operand(struct shape *shape, const uint8_t *modrm, unsigned extensions) {
    struct operand *operand = &shape->operand;
    unsigned mod = *modrm >> 6, base = *modrm & 7;
    bool has_sib = base == X86_RM_SIB;
    if (has_sib) {
        uint8_t index = extend(modrm[1] >> 3, extensions & X86_REX_X);
        shape->head_length++;
        operand->index = index == X86_SIB_NO_INDEX ? NO_REGISTER : index;
        operand->scale_bits = modrm[1] >> 6;
        base = modrm[1] & 7;
    }
    bool lacks_base = mod == X86_MOD_INDIRECT && base == X86_RM_RIP;
    operand->base = !lacks_base ? extend(base, extensions & X86_REX_B) : has_sib ? NO_REGISTER : RIP_REGISTER;
    operand->displacement_size = lacks_base || mod == X86_MOD_DISP32 ? 4 : mod == X86_MOD_DISP8;
    operand->displacement_unit = 1;
    shape->registers |= (uint16_t)(1 << operand->base | 1 << operand->index);
    shape->writes_memory = true;
}

struct shape describe_unknown(const uint8_t *given, size_t available) {
    uint8_t bytes[2 * LONGEST_INSTRUCTION] = {0};
    memcpy(bytes, given, available < LONGEST_INSTRUCTION ? available : LONGEST_INSTRUCTION);
    struct shape shape = {.length = 1,
                          .kind = INSTRUCTION_UNDECODABLE,
                          .flags_read = FLAG_ALL,
                          .changes_flags = true,
                          .registers_written = UINT16_MAX,
                          .stolen_read = STOLEN_R10 | STOLEN_R11,
                          .stolen_written = STOLEN_R10 | STOLEN_R11,
                          .operand = {.base = NO_REGISTER, .index = NO_REGISTER}};
    struct preamble preamble = read_preamble(bytes, &shape);
    if (preamble.map == MAP_NONE ||
        (preamble.map > MAP_0F3A && preamble.map != MAP_HALF_1 && preamble.map != MAP_HALF_2))
        return shape;

    const uint8_t *modrm = bytes + preamble.length + 1;
    shape.modrm_offset = (uint8_t)(modrm - bytes);
    shape.head_length = shape.modrm_offset + 1;
    shape.has_extended_base = preamble.extensions & X86_REX_B;
    shape.has_extended_index = preamble.extensions & X86_REX_X;
    shape.registers = (uint16_t)(1 << extend(*modrm >> 3, preamble.extensions & X86_REX_R) | 1 << preamble.vvvv);
    if (*modrm >> 6 == X86_MOD_REGISTER)
        shape.operand.segment = SEGMENT_NONE;
    else
        read_memory_operand(&shape, modrm, preamble.extensions);

    unsigned length = shape.head_length + shape.operand.displacement_size + has_immediate(preamble.map, modrm[-1]);
    if (length > LONGEST_INSTRUCTION)
        return shape;
    shape.length = (uint8_t)length;
    /* Adding the program's gs takes the whole address, and the unit of a short displacement is not known. */
    shape.kind = length > available                    ? INSTRUCTION_CUT
                 : shape.operand.segment == SEGMENT_GS ? INSTRUCTION_UNSUPPORTED
                                                       : INSTRUCTION_PLAIN;
    return shape;
}
