#include "engine/translate/simulation_x86_64.h"

#include "engine/simulate/caches.h"
#include "engine/translate/sequences_x86_64.h"

#include <limits.h>

static struct emitter *const e = &hot_code, *const cold = &cold_code;

/* Each takes an address in r10, which it keeps, and the rest on the stack. */
static const uint8_t *access_routine, *fetch_routine;

/* Calls function(r10, r11, the arguments), of which the last pushed is the first. */
static const uint8_t *emit_routine(uintptr_t function, int arguments) {
    static const enum reg saved[] = {RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11}, parameters[] = {RDX, RCX, R8};
    enum { SAVED = sizeof saved / sizeof *saved };
    const uint8_t *start = e->at;
    x86_with_constant(e, QWORD, X86_DO_ADD, R11, TICKS_PER_CALL);
    for (int index = 0; index < SAVED; index++)
        x86_stack(e, X86_PUSH, saved[index]);
    x86_move(e, RDI, R10);
    x86_move(e, RSI, R11);
    for (int index = 0; index < arguments; index++)
        x86_on_memory(e, DWORD, X86_LOAD, parameters[index], RSP, (SAVED + 1 + index) * (int)sizeof(uint64_t));
    x86_constant(e, RAX, function);
    x86_on_register(e, DWORD, X86_GROUP_5, X86_DO_CALL, RAX);
    for (int index = SAVED; index-- > 0;)
        x86_stack(e, X86_POP, saved[index]);
    x86_return(e, (unsigned)arguments * sizeof(uint64_t));
    return start;
}

void emit_simulation_routines(void) {
    if (!counts_events(ENGINE_CACHE_EVENTS))
        return;
    access_routine = emit_routine((uintptr_t)caches_fastest_access(), 1);
    fetch_routine = emit_routine((uintptr_t)caches_fetch, 3);
}

void emit_add_traits(const struct probe_plan *plan, int step_count, bool are_flags_live) {
    static const uint8_t events[] = {ENGINE_DR, ENGINE_DW, ENGINE_BC, ENGINE_BI, ENGINE_GE};
    for (const uint8_t *event = events; event < events + sizeof events; event++) {
        int amount = 0;
        for (int step = 0; step < step_count; step++)
            amount += engine_trait_weight(plan->traits[step], *event);
        if (amount)
            emit_add_to_slot(e, total_slot(*event), amount, are_flags_live);
    }
}

/* The caches in which the present time has been used, as bits. One tick serves both. */
static unsigned time_is_used;

static void emit_fresh_time(enum engine_cache cache) {
    if (time_is_used & 1 << cache) {
        x86_on_register(e, QWORD, X86_GROUP_5, X86_DO_INC, R11);
        time_is_used = 0;
    }
    time_is_used |= 1 << cache;
}

static void jump_to_stub(enum x86_condition condition) {
    x86_long_jump(e, condition, cold->at);
}

static void begin_calls(void) {
    emit_spill(cold, RSP);
    x86_on_thread(cold, QWORD, X86_LOAD, RSP, offsetof(struct context, engine_stack));
}

static void end_calls(void) {
    emit_unspill(cold, RSP);
    x86_long_jump(cold, X86_ALWAYS, e->at);
}

static void emit_fetch(const struct probe *probe) {
    uintptr_t address = probe->address.displacement;
    uint32_t lines[] = {simulation_code_line(address), simulation_code_line(address + probe->size - 1)};
    int first = probe->kind == PROBE_FETCH_END || lines[0] == lines[1];
    for (int index = first; index < 2; index++) {
        emit_fresh_time(ENGINE_I1);
        x86_on_thread(e, DWORD, X86_LOAD, R10, simulation.code_slots + lines[index] * sizeof(uint32_t));
        x86_on_register(e, DWORD, X86_TEST, R10, R10);
        jump_to_stub(X86_IF_EQUAL);
        x86_byte(e, X86_GS);
        x86_on_memory(e, QWORD, X86_STORE, R11, R10, 0);
    }
    x86_constant(cold, R10, address);
    begin_calls();
    x86_push_constant(cold, lines[0] == lines[1] ? 0 : lines[1]);
    x86_push_constant(cold, lines[0]);
    x86_push_constant(cold, access_word(probe->size, false, probe->counter));
    x86_call(cold, fetch_routine);
    end_calls();
}

/* opcode reg, gs:[table + r10 * 8] */
static void on_entry(unsigned opcode, enum reg reg, uint32_t table) {
    enum { TIMES_8 = 3 };
    x86_byte(e, X86_GS);
    x86_on_indexed(e, QWORD, opcode, reg, NO_REGISTER, R10, TIMES_8, (int32_t)table);
}

static void shift_r10d(unsigned operation, unsigned bits) {
    x86_on_register(e, DWORD, X86_SHIFT, operation, R10);
    x86_byte(e, bits);
}

static void load_index_entry(void) {
    unsigned index_bits = (unsigned)__builtin_ctz(simulation.data_index_size);
    shift_r10d(X86_DO_SHL, 32 - index_bits - simulation.line_bits[ENGINE_D1]);
    shift_r10d(X86_DO_SHR, 32 - index_bits);
    on_entry(X86_LOAD, R10, simulation.data_index);
}

/* Leaves in r10 the sum of the last byte's address and the first byte's entry. */
static void emit_look_up(struct address address, unsigned size) {
    int64_t to_last = (int64_t)address.displacement + size - 1;
    if (address_is_fixed(address)) {
        size_t entry = address.displacement >> simulation.line_bits[ENGINE_D1] & (simulation.data_index_size - 1);
        x86_constant(e, R10, (uint64_t)to_last);
        x86_on_thread(e, QWORD, X86_ADD_FROM, R10, simulation.data_index + entry * sizeof(uint64_t));
    } else if (address.segment || address.is_short || address_uses_stolen(address) ||
               address.scale_bits == INDEX_IS_BYTE || !fits_32(to_last)) {
        emit_address(e, R10, address);
        emit_spill(e, R10);
        load_index_entry();
        x86_on_thread(e, QWORD, X86_ADD_FROM, R10, offsetof(struct context, spill));
        x86_with_constant(e, QWORD, X86_DO_ADD, R10, (int32_t)size - 1);
    } else {
        x86_on_indexed(e, DWORD, X86_LEA, R10, address.base, address.index, address.scale_bits,
                       (int32_t)address.displacement);
        load_index_entry();
        if (address.base != NO_REGISTER && address.index != NO_REGISTER)
            x86_on_register(e, QWORD, X86_ADD_TO, address.base, R10);
        if (address.index != NO_REGISTER)
            x86_on_indexed(e, QWORD, X86_LEA, R10, R10, address.index, address.scale_bits, (int32_t)to_last);
        else
            x86_on_indexed(e, QWORD, X86_LEA, R10, address.base, R10, 0, (int32_t)to_last);
    }
}

static void emit_check(struct address address, unsigned size) {
    emit_look_up(address, size);
    x86_on_register(e, QWORD, X86_GROUP_3, X86_DO_TEST, R10);
    x86_dword(e, (uint32_t)data_miss_bits());
    jump_to_stub(X86_IF_NOT_EQUAL);
    shift_r10d(X86_DO_SHR, simulation.line_bits[ENGINE_D1] + 1U);
    on_entry(X86_STORE, R11, simulation.times[ENGINE_D1]);
}

static bool is_access(const struct probe *probe) {
    return probe->kind == PROBE_READ || probe->kind == PROBE_WRITE;
}

static bool has_same_registers(struct address left, struct address right) {
    return left.base == right.base && left.index == right.index && left.scale_bits == right.scale_bits &&
           left.segment == right.segment && !left.is_short && !right.is_short;
}

/* Bytes, as offsets from a first probe's address. */
struct stretch {
    int64_t start, end;
};

/* Returns how many probes lie within one line's length. */
static int find_neighbours(const struct probe *probes, int count, struct stretch *all) {
    *all = (struct stretch){0, probes->size};
    int found = 1;
    for (; found < count && is_access(&probes[found]) && has_same_registers(probes->address, probes[found].address);
         found++) {
        int64_t start = (int64_t)(probes[found].address.displacement - probes->address.displacement);
        struct stretch wider = {start < all->start ? start : all->start,
                                start + probes[found].size > all->end ? start + probes[found].size : all->end};
        if (!fits_32(start) || wider.end - wider.start > run_settings.caches[ENGINE_D1].line)
            break;
        *all = wider;
    }
    return found;
}

static struct address moved(struct address address, int64_t distance) {
    address.displacement += (uintptr_t)distance;
    return address;
}

/* Returns how many probes it has dealt with. */
static int emit_accesses(const struct probe *probes, int count) {
    struct stretch all;
    /* Two neighbouring lines can share a time only if they are in different sets. */
    count = find_neighbours(probes, run_settings.caches[ENGINE_D1].sets > 1 ? count : 1, &all);
    emit_fresh_time(ENGINE_D1);
    struct address start = moved(probes->address, all.start), last = moved(probes->address, all.end - 1);
    bool is_one_line =
        address_is_fixed(start) && !((start.displacement ^ last.displacement) >> simulation.line_bits[ENGINE_D1]);
    if (is_one_line || all.end - all.start == probes->size) {
        emit_check(start, (unsigned)(all.end - all.start));
    } else {
        emit_check(start, 1);
        emit_check(last, 1);
    }
    emit_address(cold, R10, probes->address);
    begin_calls();
    for (const struct probe *probe = probes; probe < probes + count; probe++) {
        if (probe > probes)
            x86_with_constant(cold, QWORD, X86_DO_ADD, R10,
                              (int32_t)(probe->address.displacement - probe[-1].address.displacement));
        x86_push_constant(cold, access_word(probe->size, probe->kind == PROBE_WRITE, probe->counter));
        x86_call(cold, access_routine);
    }
    end_calls();
    return count;
}

void emit_probes(const struct probe *probes, int count) {
    time_is_used = UINT_MAX;
    for (int done = 0; done < count;) {
        const struct probe *probe = &probes[done];
        if (probe->kind == PROBE_LOCK)
            emit_predict_branch(probe->address.displacement, X86_NEVER, probe->counter);
        else if (!is_access(probe))
            emit_fetch(probe);
        done += is_access(probe) ? emit_accesses(probe, count - done) : 1;
    }
}

static void on_doubt(struct emitter *out, unsigned opcode, unsigned operation, uintptr_t address) {
    x86_byte(out, X86_GS);
    x86_on_memory(out, DWORD, opcode, operation, R10, (int32_t)doubts_offset(address));
}

/* xor r10d, 1 leads to the other outcome's doubt. */
static void emit_learn(uintptr_t address, uint32_t counter) {
    on_doubt(cold, X86_GROUP_4, X86_DO_DEC, address);
    if (counter) {
        uint8_t *was_right = x86_skip(cold, X86_BRANCH_SHORT + X86_IF_EQUAL);
        emit_count(cold, counter, false);
        emit_add_to_slot(cold, total_slot(ENGINE_BCM), 1, false);
        x86_land(cold, was_right);
    }
    x86_with_constant(cold, DWORD, X86_DO_XOR, R10, 1);
    on_doubt(cold, X86_GROUP_4, X86_DO_INC, address);
    x86_with_constant(cold, DWORD, X86_DO_XOR, R10, 1);
    x86_long_jump(cold, X86_ALWAYS, e->at);
}

static void set_r10b(enum x86_condition condition) {
    x86_byte(e, X86_REX | X86_REX_B);
    x86_byte(e, X86_ESCAPE);
    x86_byte(e, X86_SET + condition);
    x86_byte(e, x86_fields(X86_MOD_REGISTER, 0, R10));
}

void emit_predict_branch(uintptr_t address, enum x86_condition condition, uint32_t counter) {
    if (condition == X86_ALWAYS || condition == X86_NEVER) {
        x86_byte(e, condition == X86_ALWAYS ? X86_STC : X86_CLC);
    } else if (condition != X86_IF_CARRY) {
        set_r10b(condition);
        x86_on_register(e, DWORD, X86_SHIFT_ONCE, X86_DO_SHR, R10);
    }
    x86_on_thread(e, DWORD, X86_LOAD, R10, simulation.history);
    x86_on_register(e, DWORD, X86_ADC_BYTE, R10, R10);
    x86_on_thread(e, DWORD, X86_STORE, R10, simulation.history);
    on_doubt(e, X86_ARITHMETIC_BYTE, X86_DO_CMP, address);
    x86_byte(e, 0);
    jump_to_stub(X86_IF_NOT_EQUAL);
    emit_learn(address, counter);
}

enum x86_condition emit_recall_outcome(void) {
    x86_with_constant(e, DWORD, X86_DO_AND, R10, 1);
    return X86_IF_NOT_EQUAL;
}

void emit_predict_target(uintptr_t address, uintptr_t target, uint32_t counter) {
    size_t slot = simulation.last_targets + address % PREDICTOR_TARGETS * sizeof(uintptr_t);
    x86_constant(e, R10, target);
    x86_on_thread(e, QWORD, X86_CMP_WITH, R10, slot);
    x86_on_thread(e, QWORD, X86_STORE, R10, slot);
    if (!counter)
        return;
    x86_constant(e, R10, 0);
    set_r10b(X86_IF_NOT_EQUAL);
    x86_on_thread(e, QWORD, X86_ADD_TO, R10, counter_slot(counter));
    x86_on_thread(e, QWORD, X86_ADD_TO, R10, total_slot(ENGINE_BIM));
}
