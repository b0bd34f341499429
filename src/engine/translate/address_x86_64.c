#include "engine/translate/address_x86_64.h"

#include "engine/translate/assemble_x86_64.h"

struct address address_of_operand(const struct instruction *instruction) {
    const struct operand *operand = &instruction->shape.operand;
    return (struct address){operand->base == RIP_REGISTER ? NO_REGISTER : operand->base,
                            operand->index,
                            operand->scale_bits,
                            operand->segment,
                            instruction->shape.has_short_addresses,
                            instruction_displacement(instruction)};
}

struct address address_of_access(const struct instruction *instruction, unsigned index) {
    struct access access = instruction->shape.accesses[index];
    bool is_short = instruction->shape.has_short_addresses && access.base != RSP && access.base != RBP;
    struct address address = access.base == NO_REGISTER
                                 ? address_of_operand(instruction)
                                 : (struct address){access.base, NO_REGISTER, 0, access.segment, is_short, 0};
    address.displacement += (uintptr_t)access.offset;
    if (access.adds_al) {
        address.index = RAX;
        address.scale_bits = INDEX_IS_BYTE;
    }
    return address;
}

uintptr_t address_value(struct address address, const struct context *context) {
    uintptr_t sum = address.displacement;
    if (address.base != NO_REGISTER)
        sum += context->registers[address.base];
    if (address.scale_bits == INDEX_IS_BYTE)
        sum += (uint8_t)context->registers[address.index];
    else if (address.index != NO_REGISTER)
        sum += context->registers[address.index] << address.scale_bits;
    return (address.is_short ? (uint32_t)sum : sum) + (address.segment == SEGMENT_FS   ? context->fs_base
                                                       : address.segment == SEGMENT_GS ? context->gs_base
                                                                                       : 0);
}

static bool is_stolen(unsigned reg) {
    return reg == R10 || reg == R11;
}

bool address_uses_stolen(struct address address) {
    return is_stolen(address.base) || is_stolen(address.index);
}

static enum reg fetch(struct emitter *e, unsigned reg, enum reg spare) {
    if (!is_stolen(reg))
        return reg;
    x86_on_thread(e, QWORD, X86_LOAD, spare, offsetof(struct context, registers) + reg * sizeof(uint64_t));
    return spare;
}

void emit_address(struct emitter *e, enum reg destination, struct address address) {
    bool borrows_r11 = address.segment || (is_stolen(address.base) && is_stolen(address.index));
    if (borrows_r11)
        x86_on_thread(e, QWORD, X86_STORE, R11, offsetof(struct context, total));
    if (address.base == NO_REGISTER && address.index == NO_REGISTER) {
        x86_constant(e, destination, address.is_short ? (uint32_t)address.displacement : address.displacement);
    } else {
        enum reg base = fetch(e, address.base, destination);
        enum reg index = fetch(e, address.index, is_stolen(address.base) ? R11 : destination);
        if (address.scale_bits == INDEX_IS_BYTE) {
            x86_zero_extend_byte(e, destination, index);
            index = destination;
            address.scale_bits = 0;
        }
        x86_on_indexed(e, address.is_short ? DWORD : QWORD, X86_LEA, destination, base, index, address.scale_bits,
                       (int32_t)address.displacement);
    }
    if (address.segment) {
        x86_on_thread(e, QWORD, X86_LOAD, R11,
                      address.segment == SEGMENT_FS ? offsetof(struct context, fs_base)
                                                    : offsetof(struct context, gs_base));
        x86_on_indexed(e, QWORD, X86_LEA, destination, destination, R11, 0, 0);
    }
    if (borrows_r11)
        x86_on_thread(e, QWORD, X86_LOAD, R11, offsetof(struct context, total));
}
