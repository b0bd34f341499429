#include "engine/simulate/irregular.h"

#include "engine/runtime/table.h"
#include "engine/simulate/caches.h"
#include "engine/switches.h"
#include "engine/translate/address_x86_64.h"
#include "engine/translate/assemble_x86_64.h"

struct irregular {
    struct instruction instruction;
    struct address operand;
    uint32_t counters; /* 0 if nothing is counted */
};

static struct table irregulars;

static struct irregular irregular_of(const struct instruction *instruction, struct code_id place, run_mode mode) {
    return (struct irregular){*instruction, address_of_operand(instruction),
                              mode_counts(mode) ? counters_of_instruction(place) : 0};
}

uint32_t irregular_add(const struct instruction *instruction, struct code_id place, run_mode mode) {
    if (!irregulars.items)
        table_init(&irregulars, sizeof(struct irregular), counters_capacity() / 16, "string instructions");
    struct irregular irregular = irregular_of(instruction, place, mode);
    return table_append(&irregulars, &irregular);
}

static void count(struct thread *thread, const struct irregular *irregular, enum engine_event event, uint64_t times) {
    if (irregular->counters)
        counters_add(thread, irregular->counters, event, (int64_t)times);
}

/* Returns whether D1 missed. */
static bool touch(struct thread *thread, const struct irregular *irregular, struct access access, uintptr_t address) {
    int64_t *totals = thread_header(thread)->totals, *counters = thread_counters(thread);
    uint32_t word = access_word(access.size, access.is_write, irregular->counters ? ENGINE_SPARE_COUNTERS : 0);
    thread->context.total += TICKS_PER_CALL;
    if (!caches_access(address, thread->context.total, word))
        return false;
    /* An instruction's counters are in the order of the events, where the two misses are not neighbours. */
    for (unsigned level = 0; level < 2; level++) {
        enum engine_event event = (access.is_write ? ENGINE_D1MW : ENGINE_D1MR) + level * (ENGINE_DLMR - ENGINE_D1MR);
        totals[event] -= counters[ENGINE_SPARE_COUNTERS + level];
        count(thread, irregular, event, (uint64_t)counters[ENGINE_SPARE_COUNTERS + level]);
        counters[ENGINE_SPARE_COUNTERS + level] = 0;
    }
    return true;
}

static uint64_t least(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

/* How many elements, from this one on, lie wholly in its line; at least 1. */
static uint64_t elements_in_line(uintptr_t address, int64_t stride) {
    uint64_t line = run_settings.caches[ENGINE_D1].line, size = (uint64_t)(stride < 0 ? -stride : stride);
    uint64_t offset = address & (line - 1);
    return offset + size > line ? 1 : stride < 0 ? offset / size + 1 : (line - offset) / size;
}

/* An element that hits leaves the caches as the rest of its line would. */
static void touch_strings(struct thread *thread, const struct irregular *irregular, uint64_t elements) {
    const struct shape *shape = &irregular->instruction.shape;
    int64_t stride = thread->context.rflags & RFLAGS_DIRECTION ? -shape->accesses[0].size : shape->accesses[0].size;
    uintptr_t ends[MOST_ACCESSES];
    for (unsigned index = 0; index < shape->access_count; index++) {
        ends[index] = address_value(address_of_access(&irregular->instruction, index), &thread->context);
        count(thread, irregular, shape->accesses[index].is_write ? ENGINE_DW : ENGINE_DR, elements);
    }
    for (uint64_t left = elements, alike; left; left -= alike) {
        alike = left;
        for (unsigned index = 0; index < shape->access_count; index++) {
            uintptr_t address = ends[index] - left * (uint64_t)stride;
            bool has_missed = touch(thread, irregular, shape->accesses[index], address);
            alike = has_missed ? 1 : least(alike, elements_in_line(address, stride));
        }
    }
}

/* After this many equal outcomes, a branch's history and counter change no more. */
enum { SETTLING_BRANCHES = 16 };

static void predict(struct thread *thread, const struct irregular *irregular, bool is_taken) {
    uint8_t *history = simulation_part(thread, simulation.history);
    uint8_t *doubts = simulation_part(thread, doubts_offset(irregular->instruction.address));
    *history = (uint8_t)(*history << 1 | is_taken);
    count(thread, irregular, ENGINE_BCM, doubts[*history] >= 2);
    if (doubts[*history]) {
        doubts[*history]--;
        doubts[*history ^ 1]++;
    }
}

/* A repetition is a loop: a branch out of it if rcx is 0, an element, and for a comparison a branch back. */
static void predict_repetitions(struct thread *thread, const struct irregular *irregular, uint64_t repetitions) {
    bool compares = irregular->instruction.shape.condition != X86_ALWAYS;
    count(thread, irregular, ENGINE_BC, repetitions << compares);
    for (uint64_t done = 0; done < least(repetitions, SETTLING_BRANCHES); done++) {
        predict(thread, irregular, false);
        if (compares)
            predict(thread, irregular, true);
    }
}

static void simulate_repetitions(struct thread *thread, const struct irregular *irregular, uint64_t elements,
                                 uint64_t repetitions) {
    if (counts_events(ENGINE_CACHE_EVENTS))
        touch_strings(thread, irregular, elements);
    if (counts_events(ENGINE_BRANCH_EVENTS))
        predict_repetitions(thread, irregular, repetitions);
}

static void simulate_string(struct thread *thread, const struct irregular *irregular) {
    enum { RFLAGS_ZERO = 1 << 6 };
    const struct shape *shape = &irregular->instruction.shape;
    uint64_t elements = thread->context.scratch - thread->context.registers[RCX];
    elements = shape->has_short_addresses ? (uint32_t)elements : elements;
    bool is_equal = thread->context.rflags & RFLAGS_ZERO;
    bool is_stopped = elements && shape->condition != X86_ALWAYS && is_equal != (shape->condition == X86_IF_EQUAL);
    count(thread, irregular, ENGINE_IR, elements - is_stopped);
    simulate_repetitions(thread, irregular, elements, elements - is_stopped);
    if (!counts_events(ENGINE_BRANCH_EVENTS))
        return;
    count(thread, irregular, ENGINE_BC, 1 + is_stopped);
    predict(thread, irregular, !is_stopped);
    if (is_stopped)
        predict(thread, irregular, false);
}

void irregular_simulate_cut(struct thread *thread, uintptr_t address, uint64_t elements) {
    struct place place = place_at(address);
    if (!place.region || !mode_simulates(thread->switches, ENGINE_CACHE_EVENTS | ENGINE_BRANCH_EVENTS))
        return;
    struct instruction instruction = decode(address, place.region->end);
    struct irregular irregular = irregular_of(&instruction, thread_code_at(thread, address), thread_mode(thread));
    if (instruction.shape.kind == INSTRUCTION_REPEATED)
        simulate_repetitions(thread, &irregular, elements, elements);
}

static void simulate_lanes(struct thread *thread, const struct irregular *irregular) {
    const struct shape *shape = &irregular->instruction.shape;
    struct lanes lanes = shape->lanes;
    struct access access = shape->accesses[0];
    struct vector_registers vectors;
    (lanes.is_evex ? store_avx512_registers : store_avx_registers)(&vectors);
    uintptr_t base = address_value(irregular->operand, &thread->context);
    for (unsigned lane = 0; lane < lanes.count; lane++) {
        const union vector *indices = &vectors.vectors[lanes.indices];
        int64_t index = lanes.has_wide_indices ? indices->qwords[lane] : indices->dwords[lane];
        bool is_active = lanes.is_evex ? vectors.masks[lanes.mask] >> lane & 1
                                       : vectors.vectors[lanes.mask].bytes[(lane + 1) * access.size - 1] < 0;
        if (!is_active)
            continue;
        count(thread, irregular, access.is_write ? ENGINE_DW : ENGINE_DR, 1);
        touch(thread, irregular, access, base + ((uintptr_t)index << shape->operand.scale_bits));
    }
}

void irregular_simulate(struct thread *thread, uint32_t number) {
    const struct irregular *irregular = table_at(&irregulars, number);
    (irregular->instruction.shape.lanes.count ? simulate_lanes : simulate_string)(thread, irregular);
}
