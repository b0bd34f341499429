/* Each thread's simulated caches and branch predictor. They follow its counters, within reach of gs. Zeroed memory is
 * a set of empty caches, so only what is used takes room. */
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
    /* A D1 set is its lines' negated addresses, most recent first. It starts at the same offset as its lines have in a
     * way, so one mask finds it; a set too long for a line's bytes goes on a way's bytes further. */
    uint32_t data_sets;
    /* For each line of code, by number, the instruction total when it was last fetched; or 0 if it is not in I1. */
    uint32_t fetch_times;
    uint32_t fetch_sets;      /* the numbers of the lines in each I1 set */
    uint32_t last_level_sets; /* line addresses over the line size, most recent first */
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

static inline uint32_t data_way_offset(uint32_t way) {
    const struct engine_geometry *geometry = &run_settings.caches[ENGINE_D1];
    uint32_t bytes = way * sizeof(uintptr_t);
    return simulation.data_sets + (bytes & -geometry->line) * geometry->sets + (bytes & (geometry->line - 1));
}

static inline uint32_t data_set_mask(void) {
    return (run_settings.caches[ENGINE_D1].sets - 1) << simulation.line_bits[ENGINE_D1];
}

static inline uint32_t doubts_offset(uintptr_t branch) {
    return simulation.doubts + branch % PREDICTOR_ADDRESSES * PREDICTOR_HISTORIES;
}

/* The number of the line of code that holds the address. The caller holds the engine lock. */
uint32_t simulation_code_line(uintptr_t address);
