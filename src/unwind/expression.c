#include "unwind/expression.h"

#include <dwarf.h>

enum { MAX_OPERANDS = 32, MAX_OPERATIONS = 1000, BRANCH_SIZE = 3 };

struct machine {
    const struct expression_context *context;
    uint64_t operands[MAX_OPERANDS];
    size_t depth;
    bool is_value;
    bool failed;
};

static void push(struct machine *machine, uint64_t value) {
    if (machine->depth == MAX_OPERANDS)
        machine->failed = true;
    else
        machine->operands[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t index) {
    machine->failed |= index >= machine->depth;
    return machine->failed ? 0 : machine->operands[machine->depth - 1 - index];
}

static uint64_t pop(struct machine *machine) {
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->failed;
    return value;
}

static void push_register(struct machine *machine, uint64_t cfi_number, uint64_t offset) {
    const struct frame_registers *registers = machine->context->registers;
    unsigned number = register_from_cfi(cfi_number, machine->context->memory->word_size);
    if (register_is_known(registers, number))
        push(machine, registers->values[number] + offset);
    else
        machine->failed = true;
}

static void load(struct machine *machine, uint64_t size) {
    uint64_t address = pop(machine);
    uint64_t word = 0;
    machine->failed = machine->failed || !stack_memory_read(machine->context->memory, address, &word);
    push(machine, size < sizeof word ? word & ((1ULL << 8 * size) - 1) : word);
}

static uint64_t combine(struct machine *machine, unsigned atom, uint64_t left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        machine->failed = true;
        return 0;
    }
}

static void execute(struct machine *machine, const Dwarf_Op *operation) {
    unsigned atom = operation->atom;
    switch (atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, operation->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, atom - DW_OP_breg0, operation->number);
        break;
    case DW_OP_bregx:
        push_register(machine, operation->number, operation->number2);
        break;
    case DW_OP_regx:
        push_register(machine, operation->number, 0);
        machine->is_value = true;
        break;
    case DW_OP_stack_value:
        machine->is_value = true;
        break;
    case DW_OP_call_frame_cfa:
        push(machine, machine->context->cfa);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_neg:
        push(machine, -pop(machine));
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_deref:
        load(machine, sizeof(uint64_t));
        break;
    case DW_OP_deref_size:
        load(machine, operation->number);
        break;
    case DW_OP_dup:
        push(machine, peek(machine, 0));
        break;
    case DW_OP_over:
        push(machine, peek(machine, 1));
        break;
    case DW_OP_pick:
        push(machine, peek(machine, operation->number));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_nop:
        break;
    default: {
        uint64_t right = pop(machine);
        uint64_t left = pop(machine);
        if (atom == DW_OP_swap)
            push(machine, right);
        push(machine, atom == DW_OP_swap ? left : combine(machine, atom, left, right));
    }
    }
}

/* A branch past the last operation ends the expression. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch) {
    uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
    size_t index = 0;
    while (index < count && operations[index].offset != offset)
        index++;
    return index;
}

bool expression_evaluate(const Dwarf_Op *operations, size_t count, const struct expression_context *context,
                         uint64_t *result, bool *is_value) {
    struct machine machine = {.context = context};
    for (size_t next = 0, executed = 0; next < count && !machine.failed; executed++) {
        const Dwarf_Op *operation = &operations[next++];
        if (operation->atom != DW_OP_skip && operation->atom != DW_OP_bra)
            execute(&machine, operation);
        else if (operation->atom == DW_OP_skip || pop(&machine))
            next = branch_target(operations, count, operation);
        machine.failed |= executed == MAX_OPERATIONS;
    }
    *result = pop(&machine);
    if (context->memory->word_size == sizeof(uint32_t))
        *result = (uint32_t)*result;
    *is_value = machine.is_value;
    return !machine.failed;
}
