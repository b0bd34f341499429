#include "unwind/unwinder.h"

#include "base/memory.h"
#include "unwind/simulate_x86_64.h"
#include "unwind/step.h"

enum {
    /* How far to search for a return address: past a large automatic array, or through code with no rules. */
    SEARCH_FOR_REGISTER = 2 << 20,
    SEARCH_WITHOUT_RULE = 16 << 10,
    MAX_CANDIDATES = 64,
    CALL_ALIGNMENT = 16,
    GENERATED_CODE_WINDOW = 512,
};

/* A frame that has been found, and whose caller has not. */
struct cursor {
    struct frame_registers registers;
    struct code_region region;
    struct rule rule;
    uint64_t address; /* in the process */
    bool is_caller;
};

struct walk {
    const struct unwind_request *request;
    struct unwinding *result;
    struct stack_memory memory;
    unsigned candidates_tried;
};

static bool walk_to_root(struct walk *walk, struct cursor *cursor);

void unwinding_deinit(struct unwinding *unwinding) {
    array_deinit(&unwinding->frames);
    free(unwinding->live_buffer);
}

/* Finds the code and the rule for the cursor's registers. False if no frame can be there. */
static bool settle(struct walk *walk, struct cursor *cursor, bool is_caller, bool is_guess) {
    struct code_region *region = &cursor->region;
    uint64_t address = cursor->address = cursor->registers.values[DWARF_RIP] - is_caller;
    cursor->is_caller = is_caller;
    if ((address < region->start || address >= region->end) &&
        !walk->request->find_code(walk->request->context, address, is_guess, region))
        return false;
    if (!region->rules) {
        cursor->rule = (struct rule){0};
        return true;
    }
    cursor->rule = *rule_table_find(region->rules, address - region->bias, is_caller);
    return !is_caller || cursor->rule.is_return_site;
}

static struct unwound_frame *last_frame(const struct walk *walk) {
    return &walk->result->frames.items[walk->result->frames.count - 1];
}

static void record(struct walk *walk, const struct cursor *cursor) {
    /* The kernel makes a handler return to the first byte of its trampoline. */
    uint64_t address = cursor->address + (cursor->is_caller && cursor->rule.is_signal_frame);
    struct unwound_frame frame = {
        .address = address - cursor->region.bias, .object = cursor->region.object, .function = cursor->rule.function};
    array_push(&walk->result->frames, frame);
    if (!walk->memory.has_left_copy)
        walk->result->frames_in_copy = walk->result->frames.count;
}

/* Moves the cursor to the caller. Unless the rule needs a register, a failure leaves the cursor spoilt. */
static enum step_result advance(struct walk *walk, struct cursor *cursor, const struct rule *rule,
                                bool may_switch_stack) {
    uint64_t stack_pointer = cursor->registers.values[DWARF_RSP];
    enum step_result result = step_by_rule(rule, &walk->memory, &cursor->registers, &last_frame(walk)->cfa);
    if (result != STEP_DONE)
        return result;
    if (rule->kind == RULE_OFFSETS && !may_switch_stack && cursor->registers.values[DWARF_RSP] <= stack_pointer)
        return STEP_FAILED;
    return settle(walk, cursor, !rule->is_signal_frame, walk->candidates_tried > 0) ? STEP_DONE : STEP_FAILED;
}

static bool try_rule(struct walk *walk, struct cursor *cursor, const struct rule *rule, bool may_switch_stack) {
    struct cursor caller = *cursor;
    if (advance(walk, &caller, rule, may_switch_stack) != STEP_DONE)
        return false;
    *cursor = caller;
    return true;
}

/* How well the word in a slot would do as the return address of the cursor's frame. */
static enum call_match match_slot(struct walk *walk, const struct cursor *cursor, uint64_t word) {
    struct code_region region;
    if (!walk->request->find_code(walk->request->context, word - 1, true, &region) || !region.rules)
        return MATCH_NONE;
    return rule_table_match_call(region.rules, word - region.bias, cursor->region.rules, cursor->rule.function);
}

/* Supposes that the return address is in the slot, and keeps the frames if they lead to a root. */
static bool try_slot(struct walk *walk, const struct cursor *cursor, uint64_t slot) {
    unsigned word_size = walk->memory.word_size;
    struct cursor caller = *cursor;
    struct rule rule = cursor->rule;
    if (rule.kind == RULE_EXPRESSIONS) {
        /* A function that realigns the stack copies its return address to just above its frame pointer. */
        register_set(&caller.registers, DWARF_RBP, slot - word_size);
    } else {
        if (rule.kind != RULE_OFFSETS || rule.cfa_register >= DWARF_RIP)
            rule = (struct rule){.kind = RULE_OFFSETS, .cfa_register = DWARF_RAX};
        register_set(&caller.registers, rule.cfa_register, slot + word_size - (uint64_t)rule.cfa_offset);
    }
    size_t count = walk->result->frames.count;
    walk->candidates_tried++;
    if (advance(walk, &caller, &rule, false) == STEP_DONE && walk_to_root(walk, &caller))
        return true;
    walk->result->frames.count = count;
    last_frame(walk)->cfa = 0;
    return false;
}

/* Stacks are littered with the return addresses of finished calls. So the search starts above what the prologue is
 * known to have taken, and prefers a call to this very function over one that merely could have led here. */
static bool search_to_root(struct walk *walk, const struct cursor *cursor) {
    unsigned word_size = walk->memory.word_size;
    bool has_rule = cursor->rule.kind == RULE_OFFSETS || cursor->rule.kind == RULE_EXPRESSIONS;
    uint64_t first = cursor->registers.values[DWARF_RSP];
    uint64_t stride = has_rule && word_size == 8 ? CALL_ALIGNMENT : word_size;
    if (has_rule && cursor->region.rules)
        first += rule_table_least_frame_size(cursor->region.rules, cursor->rule.function);
    first += -(first + word_size) % stride;
    uint64_t reach = has_rule ? SEARCH_FOR_REGISTER : SEARCH_WITHOUT_RULE;

    for (enum call_match wanted = MATCH_EXACT; wanted != MATCH_NONE; wanted--) {
        uint64_t word = 0;
        for (uint64_t slot = first; slot - first < reach && walk->candidates_tried < MAX_CANDIDATES &&
                                    stack_memory_read(&walk->memory, slot, &word);
             slot += stride) {
            enum call_match match = match_slot(walk, cursor, word);
            if (match == MATCH_POSSIBLE && has_rule && slot == first)
                match = MATCH_EXACT;
            if (match == wanted && try_slot(walk, cursor, slot))
                return walk->result->is_guessed = true;
        }
    }
    return false;
}

/* Interrupted code may not have set up its frame yet, or ever. Generated code changes, so nothing is cached. */
static bool leave_generated_leaf(struct walk *walk, struct cursor *cursor) {
    uint8_t bytes[GENERATED_CODE_WINDOW];
    uint64_t start = cursor->address - cursor->region.start < sizeof bytes / 4 ? cursor->region.start
                                                                               : cursor->address - sizeof bytes / 4;
    struct machine_code code = {.bytes = {bytes, read_process_memory(walk->memory.tid, start, bytes, sizeof bytes)},
                                .address = start,
                                .word_size = walk->memory.word_size};
    struct rule rule;
    return simulate_to_return(&code, cursor->registers.values[DWARF_RIP], &rule) &&
           try_rule(walk, cursor, &rule, false);
}

static bool has_return_address_on_top(struct walk *walk, const struct cursor *cursor) {
    uint64_t word = 0;
    return stack_memory_read(&walk->memory, cursor->registers.values[DWARF_RSP], &word) &&
           match_slot(walk, cursor, word) != MATCH_NONE;
}

static bool is_go(const struct cursor *cursor) {
    return cursor->region.rules && rule_table_is_go(cursor->region.rules);
}

static bool leave_without_rule(struct walk *walk, struct cursor *cursor) {
    if (!cursor->is_caller && !cursor->region.rules && leave_generated_leaf(walk, cursor))
        return true;
    /* If the frame pointer is still the caller's, following it would pass over the caller. */
    if (!cursor->is_caller && has_return_address_on_top(walk, cursor)) {
        struct rule frameless = {.kind = RULE_OFFSETS,
                                 .cfa_register = DWARF_RSP,
                                 .cfa_offset = (int32_t)walk->memory.word_size,
                                 .kept_registers = callee_saved_registers(walk->memory.word_size)};
        walk->result->is_guessed = true;
        return try_rule(walk, cursor, &frameless, false);
    }
    struct rule rule = frame_pointer_rule(walk->memory.word_size);
    return try_rule(walk, cursor, &rule, is_go(cursor));
}

static bool is_zero(const struct cursor *cursor, unsigned number) {
    return register_is_known(&cursor->registers, number) && cursor->registers.values[number] == 0;
}

static bool is_root(const struct cursor *cursor) {
    const struct rule *rule = &cursor->rule;
    return rule->kind == RULE_ROOT || (rule->follows_clone && is_zero(cursor, DWARF_RAX)) ||
           (rule->kind == RULE_NONE && cursor->is_caller && is_go(cursor) && is_zero(cursor, DWARF_RBP));
}

static bool walk_to_root(struct walk *walk, struct cursor *cursor) {
    while (walk->result->frames.count < MAX_STACK_DEPTH) {
        record(walk, cursor);
        if (is_root(cursor))
            return true;
        if (cursor->rule.is_simulated) {
            if (try_rule(walk, cursor, &cursor->rule, false))
                continue;
            cursor->rule.kind = RULE_NONE;
        }
        if (cursor->rule.kind == RULE_NONE || cursor->rule.kind == RULE_STACK_SWITCH) {
            /* In Go the caller may be on another stack, where no search would find it. */
            if (!leave_without_rule(walk, cursor))
                return !is_go(cursor) && search_to_root(walk, cursor);
            continue;
        }
        enum step_result result = advance(walk, cursor, &cursor->rule, false);
        if (result != STEP_DONE)
            return result == STEP_NEEDS_REGISTER && search_to_root(walk, cursor);
    }
    return false;
}

void unwind(const struct unwind_request *request, struct unwinding *result) {
    if (!result->live_buffer)
        result->live_buffer = must_malloc(MAX_LIVE_READ);
    result->frames.count = result->frames_in_copy = 0;
    result->is_guessed = result->has_reached_root = false;
    struct walk walk = {.request = request, .result = result};
    walk.memory = (struct stack_memory){.copy = request->copy,
                                        .live_buffer = result->live_buffer,
                                        .tid = request->tid,
                                        .word_size = request->word_size};
    struct cursor cursor = {.registers = request->registers};

    /* A system call may be its function's last instruction, as in a signal's trampoline. But a thread can also
     * come out of one where it never went in: after exec, and after clone. */
    const uint64_t syscall_size = 2;
    uint64_t *instruction_pointer = &cursor.registers.values[DWARF_RIP];
    if (request->is_in_syscall &&
        !(settle(&walk, &cursor, false, false) && (cursor.rule.follows_clone || cursor.rule.kind == RULE_ROOT)))
        *instruction_pointer -= syscall_size;
    if (settle(&walk, &cursor, false, false))
        result->has_reached_root = walk_to_root(&walk, &cursor);
    if (result->frames_in_copy > result->frames.count)
        result->frames_in_copy = result->frames.count;
}
