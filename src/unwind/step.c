#include "unwind/step.h"

#include <dwarf.h>
#include <stddef.h>
#include <sys/ucontext.h>

#include "unwind/expression.h"

struct rule frame_pointer_rule(unsigned word_size) {
    struct rule rule = {.kind = RULE_OFFSETS, .cfa_register = DWARF_RBP, .cfa_offset = (int32_t)(2 * word_size)};
    rule_save_register(&rule, DWARF_RBP, -rule.cfa_offset);
    return rule;
}

static enum step_result step_by_offsets(const struct rule *rule, struct stack_memory *memory,
                                        struct frame_registers *registers, uint64_t *cfa) {
    if (!register_is_known(registers, rule->cfa_register))
        return STEP_NEEDS_REGISTER;
    *cfa = registers->values[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    if (!stack_memory_read(memory, *cfa - memory->word_size, &registers->values[DWARF_RIP]))
        return STEP_FAILED;
    uint32_t known = registers->known & rule->kept_registers;
    for (unsigned i = 0; i < rule->saved_count; i++) {
        unsigned number = rule->saved_registers[i];
        uint64_t slot = *cfa + (uint64_t)rule->saved_offsets[i];
        /* Compilers do not note an epilogue's pops: a slot below the stack pointer is back in its register. */
        if (slot < registers->values[DWARF_RSP] && *cfa > registers->values[DWARF_RSP])
            known |= registers->known & 1U << number;
        else if (stack_memory_read(memory, slot, &registers->values[number]))
            known |= 1U << number;
    }
    registers->values[DWARF_RSP] = *cfa;
    registers->known = known | 1U << DWARF_RSP | 1U << DWARF_RIP;
    return STEP_DONE;
}

/* In the epilogue of a function that realigned the stack, GCC still places registers by a frame pointer that it has
 * already given back to the caller. */
static bool uses_restored_frame_pointer(const Dwarf_Op *heading, const struct expression_context *context) {
    const uint64_t *values = context->registers->values;
    const Dwarf_Op *last = heading + heading->number2;
    return register_from_cfi(last->atom - DW_OP_breg0, context->memory->word_size) == DWARF_RBP &&
           (values[DWARF_RBP] < values[DWARF_RSP] || values[DWARF_RBP] >= context->cfa);
}

static enum step_result step_by_expressions(const struct rule *rule, struct stack_memory *memory,
                                            struct frame_registers *registers, uint64_t *cfa) {
    const uint64_t red_zone = 128;
    struct expression_context context = {registers, memory, 0};
    const Dwarf_Op *heading = rule->expressions;
    uint64_t value = 0;
    bool is_value = false;
    if (!expression_evaluate(heading + 1, heading->number2, &context, &value, &is_value))
        return register_is_known(registers, DWARF_RBP) ? STEP_FAILED : STEP_NEEDS_REGISTER;
    *cfa = context.cfa = value;

    struct frame_registers caller = *registers;
    caller.known &= rule->kept_registers;
    register_set(&caller, DWARF_RSP, *cfa);
    while ((heading += 1 + heading->number2)->number != EXPRESSION_END) {
        if (uses_restored_frame_pointer(heading, &context))
            continue;
        bool is_found = expression_evaluate(heading + 1, heading->number2, &context, &value, &is_value);
        bool was_popped = is_found && !is_value && registers->values[DWARF_RSP] - value - 1 < red_zone;
        if (was_popped)
            continue;
        if (is_found && (is_value || stack_memory_read(memory, value, &value)))
            register_set(&caller, heading->number, value);
        else
            caller.known &= ~(1U << heading->number);
    }
    if (!register_is_known(&caller, DWARF_RIP) || !register_is_known(&caller, DWARF_RSP))
        return STEP_FAILED;
    *registers = caller;
    return STEP_DONE;
}

static enum step_result step_out_of_signal(struct stack_memory *memory, struct frame_registers *registers) {
    static const uint8_t slots[DWARF_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    uint64_t saved = registers->values[DWARF_RSP] + offsetof(ucontext_t, uc_mcontext.gregs);
    struct frame_registers interrupted = {.known = (1U << DWARF_REGISTERS) - 1};
    for (unsigned number = 0; number < DWARF_REGISTERS; number++)
        if (!stack_memory_read(memory, saved + slots[number] * sizeof(greg_t), &interrupted.values[number]))
            return STEP_FAILED;
    *registers = interrupted;
    return STEP_DONE;
}

enum step_result step_by_rule(const struct rule *rule, struct stack_memory *memory, struct frame_registers *registers,
                              uint64_t *cfa) {
    switch (rule->kind) {
    case RULE_OFFSETS:
        return step_by_offsets(rule, memory, registers, cfa);
    case RULE_EXPRESSIONS:
        return step_by_expressions(rule, memory, registers, cfa);
    case RULE_SIGNAL_RETURN:
        return step_out_of_signal(memory, registers);
    default:
        return STEP_FAILED;
    }
}
