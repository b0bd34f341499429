#include "engine/translate/sequences_x86_64.h"

#include "engine/calls/shadow_stack.h"
#include "engine/counters.h"

#define SLOT(field) offsetof(struct context, field)

void emit_add_to_slot(struct emitter *e, size_t slot, int32_t amount, bool are_flags_live) {
    if (are_flags_live) {
        x86_on_thread(e, QWORD, X86_LOAD, R10, slot);
        x86_on_memory(e, QWORD, X86_LEA, R10, R10, amount);
        x86_on_thread(e, QWORD, X86_STORE, R10, slot);
    } else if (amount == 1) {
        x86_on_thread(e, QWORD, X86_GROUP_5, X86_DO_INC, slot);
    } else {
        x86_on_thread(e, QWORD, fits_8(amount) ? X86_ARITHMETIC_8 : X86_ARITHMETIC_32, X86_DO_ADD, slot);
        x86_immediate(e, amount);
    }
}

void emit_count(struct emitter *e, uint32_t counter, bool are_flags_live) {
    emit_add_to_slot(e, counter_slot(counter), 1, are_flags_live);
}

void emit_poll(struct emitter *e) {
    if (run_settings.counts_only_calls) {
        x86_on_thread(e, DWORD, X86_LOAD, R10, counter_slot((uint32_t)counters_capacity()));
        return;
    }
    x86_on_thread(e, QWORD, X86_LOAD, R10, THREAD_COUNTERS_OFFSET + offsetof(struct engine_thread_header, doorbell));
    x86_on_memory(e, DWORD, X86_LOAD, R10, R10, 0);
}

void emit_add_to_total(struct emitter *e, uint32_t instructions, bool are_flags_live) {
    if (is_total_a_clock())
        emit_add_to_slot(e, total_slot(ENGINE_IR), (int32_t)instructions, are_flags_live);
    else
        x86_on_memory(e, QWORD, X86_LEA, R11, R11, (int32_t)instructions);
}

/* lahf;  seto al */
static void flags_to_ax(struct emitter *e) {
    x86_byte(e, X86_LAHF);
    x86_byte(e, X86_ESCAPE);
    x86_on_register(e, DWORD, X86_SET + X86_IF_OVERFLOW, 0, RAX);
}

/* add al, 127, which overflows if al is 1;  sahf */
static void flags_from_ax(struct emitter *e) {
    x86_byte(e, X86_ADD_AL);
    x86_byte(e, INT8_MAX);
    x86_byte(e, X86_SAHF);
}

void emit_save_flags(struct emitter *e) {
    x86_move(e, R10, RAX);
    flags_to_ax(e);
    x86_on_thread(e, DWORD, X86_STORE, RAX, SLOT(saved_flags));
    x86_move(e, RAX, R10);
}

void emit_restore_flags(struct emitter *e) {
    x86_move(e, R10, RAX);
    x86_on_thread(e, DWORD, X86_LOAD, RAX, SLOT(saved_flags));
    flags_from_ax(e);
    x86_move(e, RAX, R10);
}

void emit_push_address(struct emitter *e, uintptr_t address, enum reg scratch) {
    if (fits_32((int64_t)address)) {
        x86_byte(e, X86_PUSH_IMMEDIATE);
        x86_dword(e, (uint32_t)address);
    } else {
        x86_constant(e, scratch, address);
        x86_stack(e, X86_PUSH, scratch);
    }
}

/* How an edge is opened, or closed. */
struct booking {
    unsigned operation, opcode;
    const uint8_t *routine;
};

static struct booking opening = {X86_DO_SUB, X86_SUB_FROM, NULL}, closing = {X86_DO_ADD, X86_ADD_TO, NULL};

static void emit_cost_routine(struct emitter *e, struct booking *booking) {
    booking->routine = e->at;
    x86_stack(e, X86_PUSH, RAX);
    x86_stack(e, X86_PUSH, RCX);
    x86_on_memory(e, DWORD, X86_LOAD, RCX, RSP, 3 * sizeof(uint64_t));
    int32_t offset = 0;
    for (uint32_t events = run_settings.events | 1 << ENGINE_IR; events; events &= events - 1) {
        enum engine_event event = (enum engine_event)__builtin_ctz(events);
        enum reg total = event == ENGINE_IR && !is_total_a_clock() ? R11 : RAX;
        if (total == RAX)
            x86_on_thread(e, QWORD, X86_LOAD, RAX, total_slot(event));
        x86_byte(e, X86_GS);
        x86_on_memory(e, QWORD, booking->opcode, total, RCX, offset);
        offset += sizeof(int64_t);
    }
    x86_stack(e, X86_POP, RCX);
    x86_stack(e, X86_POP, RAX);
    x86_return(e, sizeof(uint64_t));
}

void emit_cost_routines(struct emitter *e) {
    if (!run_settings.events)
        return;
    emit_cost_routine(e, &opening);
    emit_cost_routine(e, &closing);
}

static void emit_cost(struct emitter *e, uint32_t cost, const struct booking *booking, bool is_on_shadow_stack) {
    if (!booking->routine) {
        x86_on_thread(e, QWORD, booking->opcode, R11, counter_slot(cost));
        return;
    }
    if (!is_on_shadow_stack)
        emit_switch_to_shadow_stack(e);
    x86_push_constant(e, (uint32_t)counter_slot(cost));
    x86_call(e, booking->routine);
    if (!is_on_shadow_stack)
        x86_move(e, RSP, R10);
}

static void emit_booking(struct emitter *e, const struct edge *edge, const struct booking *booking,
                         bool is_on_shadow_stack) {
    for (const struct account *account = edge->accounts; account < edge->accounts + EDGE_ACCOUNTS; account++) {
        if (!account->cost)
            continue;
        x86_on_thread(e, DWORD, X86_ARITHMETIC_8, booking->operation, counter_slot(account->activations));
        x86_byte(e, 1);
        uint8_t *nested = x86_skip(e, X86_BRANCH_SHORT + X86_IF_NO_CARRY);
        emit_cost(e, account->cost, booking, is_on_shadow_stack);
        x86_land(e, nested);
    }
}

void emit_open_edge(struct emitter *e, const struct edge *edge, bool is_on_shadow_stack) {
    emit_booking(e, edge, &opening, is_on_shadow_stack);
}

void emit_close_edge(struct emitter *e, const struct edge *edge, bool is_on_shadow_stack) {
    emit_booking(e, edge, &closing, is_on_shadow_stack);
}

void emit_test_open(struct emitter *e, uint32_t function) {
    x86_on_thread(e, DWORD, X86_ARITHMETIC_8, X86_DO_CMP, counter_slot(function));
    x86_byte(e, 0);
}

void emit_switch_to_shadow_stack(struct emitter *e) {
    x86_move(e, R10, RSP);
    x86_on_thread(e, QWORD, X86_LOAD, RSP, SLOT(shadow_top));
}

void emit_frame_entry(struct emitter *e) {
    x86_stack(e, X86_PUSH, R10);
    x86_on_thread(e, QWORD, X86_STORE, RSP, SLOT(shadow_top));
    x86_move(e, RSP, R10);
}

void emit_shadow_return(struct emitter *e) {
    emit_switch_to_shadow_stack(e);
    emit_return_again(e);
}

void emit_check_stack(struct emitter *e, uint16_t argument_bytes) {
    emit_compare_with_frame(e);
    uint8_t *same = x86_skip(e, X86_BRANCH_SHORT + X86_IF_EQUAL);
    if (argument_bytes)
        emit_drop_arguments(e, argument_bytes);
    emit_switch_to_shadow_stack(e);
    x86_on_memory(e, QWORD, X86_LEA, RSP, RSP, sizeof(struct frame));
    emit_odd_return(e);
    x86_land(e, same);
}

void emit_return_again(struct emitter *e) {
    x86_on_memory(e, QWORD, X86_LEA, RSP, RSP, offsetof(struct frame, continuation));
    x86_byte(e, X86_RET);
}

/* Storing the top here is much faster than adding to it before the ret. */
static void leave_shadow_stack(struct emitter *e) {
    x86_on_thread(e, QWORD, X86_STORE, RSP, SLOT(shadow_top));
    x86_on_memory(e, QWORD, X86_LEA, RSP, R10, 8);
}

void emit_check_return(struct emitter *e, uintptr_t address) {
    leave_shadow_stack(e);
    if (fits_32((int64_t)address)) {
        x86_on_memory(e, QWORD, X86_ARITHMETIC_32, X86_DO_CMP, R10, 0);
        x86_dword(e, (uint32_t)address);
    } else {
        x86_constant(e, R10, address);
        x86_on_memory(e, QWORD, X86_CMP_WITH, R10, RSP, -8);
    }
    x86_jump(e, X86_IF_NOT_EQUAL, exit_shared_stub(EXIT_ODD_RETURN));
}

void emit_odd_return(struct emitter *e) {
    leave_shadow_stack(e);
    x86_jump(e, X86_ALWAYS, exit_shared_stub(EXIT_ODD_RETURN));
}

void emit_drop_arguments(struct emitter *e, uint16_t bytes) {
    x86_stack(e, X86_POP, R10);
    x86_on_memory(e, QWORD, X86_LEA, RSP, RSP, bytes);
    x86_stack(e, X86_PUSH, R10);
}

void emit_table_jump(struct emitter *e, struct lookup_route route) {
    enum { TIMES_8 = 3 };
    x86_constant(e, RCX, (uintptr_t)route.table / 8);
    x86_byte(e, X86_OPERAND_SIZE);
    x86_on_memory(e, DWORD, X86_LEA, RCX, R10, route.salt);
    x86_byte(e, X86_GROUP_5);
    x86_byte(e, x86_fields(X86_MOD_INDIRECT, X86_DO_JMP, X86_RM_SIB));
    x86_byte(e, x86_fields(TIMES_8, RCX, X86_SIB_NO_BASE));
    x86_dword(e, 0);
}

void emit_landing(struct emitter *e, struct emitter *cold, uintptr_t target, const uintptr_t *slot) {
    if (fits_32((int64_t)-target)) {
        x86_on_memory(e, QWORD, X86_LEA, RCX, R10, (int32_t)-target);
    } else {
        x86_constant(e, RCX, -target);
        x86_byte(e, X86_REX | X86_REX_W | X86_REX_X);
        x86_byte(e, X86_LEA);
        x86_byte(e, x86_fields(X86_MOD_INDIRECT, RCX, X86_RM_SIB));
        x86_byte(e, x86_fields(0, R10, RCX));
    }
    uint8_t *hit = x86_skip(e, X86_JRCXZ);
    x86_jump(e, X86_ALWAYS, cold->at);
    x86_land(e, hit);
    emit_unspill(e, RCX);

    x86_constant(cold, RCX, (uintptr_t)slot / 8);
    x86_jump(cold, X86_ALWAYS, (const uint8_t *)*slot);
}

void emit_compare_with_frame(struct emitter *e) {
    x86_on_thread(e, QWORD, X86_LOAD, R10, SLOT(shadow_top));
    x86_on_memory(e, QWORD, X86_CMP_FROM, RSP, R10, offsetof(struct frame, stack_pointer));
}

void emit_before_repeat(struct emitter *e) {
    x86_move(e, R10, RCX);
}

void emit_after_repeat(struct emitter *e, uint32_t counter, enum x86_condition goes_on, enum x86_width count_width) {
    emit_spill(e, RAX);
    flags_to_ax(e);
    if (goes_on != X86_ALWAYS) {
        uint8_t *ran_out = x86_skip(e, X86_BRANCH_SHORT + goes_on);
        x86_on_register(e, count_width, X86_CMP_WITH, RCX, R10);
        uint8_t *never_began = x86_skip(e, X86_BRANCH_SHORT + X86_IF_EQUAL);
        x86_on_register(e, QWORD, X86_GROUP_5, X86_DO_DEC, R10);
        x86_land(e, ran_out);
        x86_land(e, never_began);
    }
    x86_on_register(e, count_width, X86_SUB_FROM, RCX, R10);
    x86_on_thread(e, QWORD, X86_ADD_TO, R10, counter_slot(counter));
    x86_on_register(e, QWORD, X86_ADD_TO, R10, R11);
    flags_from_ax(e);
    emit_unspill(e, RAX);
}

unsigned emit_compare_code(struct emitter *e, const uint8_t *code, unsigned size, uint8_t **mismatches) {
    unsigned count = 0;
    x86_constant(e, R10, (uintptr_t)code);
    for (unsigned offset = 0; offset < size;) {
        bool is_dword = (uintptr_t)(code + offset) % 4 == 0 && offset + 4 <= size;
        x86_on_memory(e, DWORD, is_dword ? X86_ARITHMETIC_32 : X86_ARITHMETIC_BYTE, X86_DO_CMP, R10, (int32_t)offset);
        for (unsigned end = offset + (is_dword ? 4 : 1); offset < end; offset++)
            x86_byte(e, code[offset]);
        x86_open_jump(e, X86_IF_NOT_EQUAL);
        mismatches[count++] = e->at;
    }
    return count;
}

void emit_exit_stub(struct emitter *e, uint32_t number, const uint8_t *leave) {
    x86_on_thread(e, DWORD, X86_STORE_IMMEDIATE, 0, SLOT(exit));
    x86_dword(e, number);
    x86_jump(e, X86_ALWAYS, leave);
}

void emit_far_jump(struct emitter *e, uintptr_t destination) {
    x86_byte(e, X86_GROUP_5);
    x86_byte(e, x86_fields(X86_MOD_INDIRECT, X86_DO_JMP, X86_RM_RIP));
    uint32_t padding = -((uintptr_t)e->at + 4) % 8;
    x86_dword(e, padding);
    e->at += padding;
    x86_qword(e, destination);
}
