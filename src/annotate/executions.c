#include "annotate/executions.h"

/* Whether `first` runs exactly when the instruction after it does, as far as direct jumps show. */
static bool runs_with_next(const struct listed_instruction *first) {
    const struct listed_instruction *next = first + 1;
    return first->address + first->decoded.length == next->address && !next->is_jump_target &&
           (first->decoded.flow == FLOW_ON || first->decoded.flow == FLOW_PADDING ||
            first->decoded.flow == FLOW_REPEAT);
}

/* A direct call has one callee. Its other rows are for the lazy binder, and for signal handlers. */
static int64_t calls_made(const struct listed_instruction *instruction) {
    bool has_one_callee = instruction->decoded.target || instruction->decoded.slot;
    int64_t calls = 0;
    array_for_each (row, &instruction->calls) {
        int64_t count = cost_or_zero(row->calls);
        calls = !has_one_callee ? calls + count : count > calls ? count : calls;
    }
    return cost_at_most(calls, instruction->instructions);
}

static bool enters_plt(const struct listing *listing, const struct listed_instruction *instruction) {
    const struct code_range *range =
        function_map_find(binary_functions(listing->binary->binary), instruction->decoded.target);
    return range && range->is_plt;
}

/* ABSENT if only its neighbours can tell. */
static int64_t own_executions(const struct listing *listing, const struct listed_instruction *instruction) {
    enum flow flow = instruction->decoded.flow;
    if (!instruction->instructions)
        return 0;
    if (flow == FLOW_REPEAT || (flow == FLOW_BRANCH && enters_plt(listing, instruction)))
        return ABSENT;
    if (flow == FLOW_CALL || (flow == FLOW_JUMP && instruction->decoded.slot))
        return calls_made(instruction) ?: ABSENT;
    if (flow == FLOW_JUMP && enters_plt(listing, instruction))
        return calls_made(instruction) ?: ABSENT;
    return instruction->instructions;
}

void count_executions(struct listing *listing) {
    struct listed_instruction *items = listing->instructions.items;
    size_t count = listing->instructions.count;
    for (size_t i = 0; i < count; i++) {
        items[i].executions = own_executions(listing, &items[i]);
        if (items[i].executions == ABSENT && i > 0 && runs_with_next(&items[i - 1]))
            items[i].executions = items[i - 1].executions;
    }
    for (size_t i = count - 1; i-- > 0;)
        if (items[i].executions == ABSENT && runs_with_next(&items[i]))
            items[i].executions = items[i + 1].executions;
}
