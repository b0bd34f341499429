/* Each thread's simulated caches and branch predictor. They follow its counters, within reach of gs.
 *
 * In I1 and D1 a line stays in one slot, and a hit only stores the time there, so that hits in any way need no branch.
 * A miss takes the slot of the set's oldest. The time is r11, which under cache simulation counts probes. */
#pragma once

#include "engine/counters.h"

/* Offsets are from the thread. */
struct simulation_layout {
    /* The outcomes of the latest conditional branches, newest in the lowest bit. */
    uint32_t history;
    /* For each branch address and each history, with the coming outcome in it: how far that two-bit counter is from
     * being sure of this outcome. The two outcomes share a counter, so their doubts add up to 3. */
    uint32_t doubts;
    uint32_t last_targets;
    /* By slot, set after set: when it was last used, and its line. In I1 that is its number among the lines of code. */
    uint32_t times[ENGINE_LL], lines[ENGINE_LL];
    /* For each line of code, by number, the offset of its slot's time; or 0 if it is not in I1. */
    uint32_t code_slots;
    /* D1's index, by the low bits of the line number. An entry is (slot << 1 << line bits) - the line's address. So
     * its sum with an address is small only for that line, and has a bit for running past the line's end. A line that
     * has lost its entry to another is still found in its set. */
    uint32_t data_index, data_index_size;
    /* LL keeps each set's line numbers most recent first. Each way is an array of its own, since most hits are recent.
     */
    uint32_t last_level_ways, last_level_stride;
    uint32_t end;
    uint8_t line_bits[ENGINE_CACHES];
    uint32_t longest_access; /* longer ones are cut to this */
};

extern struct simulation_layout simulation;

enum { PREDICTOR_ADDRESSES = 128, PREDICTOR_HISTORIES = 256, PREDICTOR_TARGETS = 512 };

/* Comes before the first thread is made. Without simulation, the end is that of the counters. */
void simulation_init(void);

void simulation_clear(struct thread *thread);

static inline bool counts_events(unsigned events) {
    return run_settings.events & events;
}

static inline bool mode_simulates(run_mode mode, unsigned events) {
    return (mode & ENGINE_INSTRUMENTS) && counts_events(events);
}

static inline void *simulation_part(struct thread *thread, size_t offset) {
    return (char *)thread + offset;
}

#define DATA_INDEX_EMPTY (UINT64_C(1) << 62)

/* The bits of an index entry's sum with an address that are all clear on a hit. */
static inline int32_t data_miss_bits(void) {
    uint32_t line = run_settings.caches[ENGINE_D1].line;
    return (int32_t)(-(simulation.data_index_size * line / 2) | line);
}

static inline uint32_t doubts_offset(uintptr_t branch) {
    return simulation.doubts + branch % PREDICTOR_ADDRESSES * PREDICTOR_HISTORIES;
}

/* The number of the line of code that holds the address. The caller holds the engine lock. */
uint32_t simulation_code_line(uintptr_t address);
