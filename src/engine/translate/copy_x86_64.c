#include "engine/translate/copy_x86_64.h"

#include "engine/translate/address_x86_64.h"
#include "engine/translate/sequences_x86_64.h"

#include <string.h>

static size_t register_slot(unsigned stolen_register) {
    return offsetof(struct context, registers) + (stolen_register == STOLEN_R10 ? R10 : R11) * sizeof(uint64_t);
}

void restore_total(struct emitter *e, struct stolen *stolen) {
    if (stolen->is_total_displaced)
        x86_on_thread(e, QWORD, X86_LOAD, R11, offsetof(struct context, total));
    stolen->is_total_displaced = false;
}

/* Returns whether the instruction's r11 must become r10. */
static bool load_stolen(struct emitter *e, struct stolen *stolen, const struct shape *shape) {
    unsigned used = shape->stolen_read | shape->stolen_written;
    if (used == (STOLEN_R10 | STOLEN_R11) && !stolen->is_total_displaced) {
        x86_on_thread(e, QWORD, X86_STORE, R11, offsetof(struct context, total));
        if (shape->stolen_read & STOLEN_R11)
            x86_on_thread(e, QWORD, X86_LOAD, R11, register_slot(STOLEN_R11));
        stolen->is_total_displaced = true;
    }
    unsigned wanted = stolen->is_total_displaced ? used & STOLEN_R10 : used;
    if (wanted && stolen->in_r10 != wanted && (shape->stolen_read & wanted))
        x86_on_thread(e, QWORD, X86_LOAD, R10, register_slot(wanted));
    if (wanted)
        stolen->in_r10 = wanted;
    else if (stolen->in_r10 & shape->stolen_written)
        stolen->in_r10 = 0;
    return wanted == STOLEN_R11;
}

static void store_stolen(struct emitter *e, const struct stolen *stolen, const struct shape *shape) {
    if (shape->stolen_written & STOLEN_R10)
        x86_on_thread(e, QWORD, X86_STORE, R10, register_slot(STOLEN_R10));
    if (shape->stolen_written & STOLEN_R11)
        x86_on_thread(e, QWORD, X86_STORE, stolen->is_total_displaced ? R11 : R10, register_slot(STOLEN_R11));
}

/* The two numbers differ in their lowest bit, wherever the field is. vvvv ends the prefix, just before the opcode. */
static void rename_r11_to_r10(uint8_t *bytes, const struct shape *shape) {
    const uint8_t middle = x86_fields(0, 1, 0), bottom = x86_fields(0, 0, 1);
    unsigned fields = shape->r11_fields;
    if (fields & FIELD_OPCODE)
        bytes[shape->head_length - 1] ^= bottom;
    if (fields & FIELD_VVVV)
        bytes[shape->modrm_offset - 2] ^= middle;
    bytes[shape->modrm_offset] ^= (fields & FIELD_REG ? middle : 0) | (fields & FIELD_RM ? bottom : 0);
    bytes[shape->modrm_offset + 1] ^= (fields & FIELD_INDEX ? middle : 0) | (fields & FIELD_BASE ? bottom : 0);
}

static uint8_t *put_bytes(struct emitter *e, const uint8_t *bytes, const struct shape *shape, bool is_renamed) {
    uint8_t *start = e->at;
    memcpy(start, bytes, shape->length);
    e->at += shape->length;
    if (is_renamed)
        rename_r11_to_r10(start, shape);
    return start;
}

static void set_addressing(uint8_t *modrm, unsigned mod, unsigned rm) {
    *modrm = x86_fields(mod, *modrm >> 3, rm);
}

/* A register that the instruction does not use, and that its prefixes let us name as a base. */
static enum reg free_base_register(const struct shape *shape) {
    static const uint8_t choices[2][4] = {{RBP, RSI, RDI, RBX}, {R13, R14, R15, R9}};
    const uint8_t *reg = choices[shape->has_extended_base];
    while (shape->registers & (1 << *reg))
        reg++;
    return *reg;
}

/* Keeps the operand rip-relative if it reaches, or else makes it absolute if that fits, or else
 *     mov gs:spill, base;  mov base, address;  <instruction on [base + 0]>;  mov base, gs:spill */
static void put_rip_relative(struct emitter *e, const struct instruction *instruction, bool is_renamed,
                             struct note *note) {
    const struct shape *shape = &instruction->shape;
    uintptr_t address = instruction_displacement(instruction);
    int64_t displacement = (int64_t)(address - (uintptr_t)(e->at + shape->length));
    bool is_near = fits_32(displacement) && !shape->has_short_addresses;
    bool is_low = fits_32((int64_t)address) && !shape->has_extended_index && shape->length < LONGEST_INSTRUCTION;
    if (!is_near && !is_low) {
        note->borrowed = free_base_register(shape);
        emit_spill(e, note->borrowed);
        x86_constant(e, note->borrowed, address);
    }

    uint8_t *modrm = put_bytes(e, instruction_bytes(instruction), shape, is_renamed) + shape->modrm_offset;
    struct emitter operand = {modrm + 1};
    if (is_near) {
        x86_dword(&operand, (uint32_t)displacement);
    } else if (is_low) {
        memmove(modrm + 2, modrm + 1, (size_t)(e->at++ - (modrm + 1)));
        set_addressing(modrm, X86_MOD_INDIRECT, X86_RM_SIB);
        x86_byte(&operand, x86_fields(0, X86_SIB_NO_INDEX, X86_SIB_NO_BASE));
        x86_dword(&operand, (uint32_t)address);
    } else {
        set_addressing(modrm, X86_MOD_DISP32, note->borrowed);
        x86_dword(&operand, 0);
        emit_unspill(e, note->borrowed);
    }
}

/* The instruction on [base + 0] in place of its operand, with no segment. */
static void put_on_base(struct emitter *e, const struct instruction *instruction, enum reg base, bool is_renamed) {
    struct shape head = instruction->shape;
    const uint8_t *bytes = instruction_bytes(instruction);
    bool has_modrm = head.modrm_offset != 0;
    head.r11_fields &= FIELD_REG | FIELD_VVVV;
    head.length = has_modrm ? head.modrm_offset + 1 : head.head_length;
    uint8_t *start = put_bytes(e, bytes, &head, is_renamed);
    for (uint8_t *prefix = start; is_prefix(*prefix); prefix++)
        if (*prefix == X86_GS || *prefix == X86_FS || *prefix == X86_ADDRESS_SIZE)
            *prefix = X86_DS;
    if (!has_modrm) {
        /* Only mov has a form with a bare address. Its two low bits say "whole register" and "store". */
        e->at[-1] = (uint8_t)(X86_STORE_BYTE + ((e->at[-1] & 3) ^ 2));
        x86_byte(e, x86_fields(0, RAX, 0));
    }
    set_addressing(e->at - 1, X86_MOD_DISP8, base);
    x86_byte(e, 0);
    for (unsigned at = head.head_length + head.operand.displacement_size; at < instruction->shape.length; at++)
        x86_byte(e, bytes[at]);
}

/*     mov gs:spill, base;  <base = the address>;  <instruction on [base + 0]>;  mov base, gs:spill */
static void copy_gs_relative(struct emitter *e, struct stolen *stolen, const struct instruction *instruction,
                             struct note *note) {
    restore_total(e, stolen);
    note->borrowed = free_base_register(&instruction->shape);
    emit_spill(e, note->borrowed);
    emit_address(e, note->borrowed, address_of_operand(instruction));
    bool is_renamed = load_stolen(e, stolen, &instruction->shape);
    note->is_total_displaced = stolen->is_total_displaced;
    put_on_base(e, instruction, note->borrowed, is_renamed);
    emit_unspill(e, note->borrowed);
    store_stolen(e, stolen, &instruction->shape);
}

void copy_instruction(struct emitter *e, struct stolen *stolen, const struct instruction *instruction,
                      struct note *note) {
    if (instruction->shape.operand.segment == SEGMENT_GS) {
        copy_gs_relative(e, stolen, instruction, note);
        return;
    }
    bool is_renamed = load_stolen(e, stolen, &instruction->shape);
    note->is_total_displaced = stolen->is_total_displaced;
    if (is_rip_relative(&instruction->shape))
        put_rip_relative(e, instruction, is_renamed, note);
    else
        put_bytes(e, instruction_bytes(instruction), &instruction->shape, is_renamed);
    store_stolen(e, stolen, &instruction->shape);
}

static void put_address_prefixes(struct emitter *e, const struct shape *shape) {
    if (shape->operand.segment == SEGMENT_FS)
        x86_byte(e, X86_FS);
    if (shape->has_short_addresses)
        x86_byte(e, X86_ADDRESS_SIZE);
}

/* mov r10, <the branch's operand> */
void copy_branch_target(struct emitter *e, struct stolen *stolen, const struct instruction *instruction,
                        struct note *note) {
    struct shape shape = instruction->shape;
    if (shape.operand.segment == SEGMENT_GS) {
        emit_address(e, R10, address_of_operand(instruction));
        x86_on_memory(e, QWORD, X86_LOAD, R10, R10, 0);
        stolen->in_r10 = 0;
        return;
    }
    bool is_renamed = load_stolen(e, stolen, &shape);
    note->is_total_displaced = stolen->is_total_displaced;
    stolen->in_r10 = 0;
    if (is_rip_relative(&shape)) {
        x86_constant(e, R10, instruction_displacement(instruction));
        put_address_prefixes(e, &shape);
        x86_on_memory(e, QWORD, X86_LOAD, R10, R10, 0);
        return;
    }
    put_address_prefixes(e, &shape);
    x86_byte(e, X86_REX | X86_REX_W | X86_REX_R | (shape.has_extended_index ? X86_REX_X : 0) |
                    (shape.has_extended_base ? X86_REX_B : 0));
    x86_byte(e, X86_LOAD);
    const uint8_t *operand = instruction_bytes(instruction) + shape.modrm_offset;
    shape.length -= shape.modrm_offset;
    shape.modrm_offset = 0;
    uint8_t *modrm = put_bytes(e, operand, &shape, is_renamed);
    *modrm = x86_fields(*modrm >> 6, R10, *modrm);
}
