/* Hands out counters, and writes what each means to the log. The caller holds the engine lock.
 *
 * The upper half of a counter file holds block counters, which only translated code touches, once in every block.
 * Making them inaccessible therefore stops a thread at a known point, with no polling. The lower half has the rest. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/thread.h"

/* Takes over the log's descriptor. */
void counters_init(uint64_t capacity, int log_file);

/* What the log said when the image began. */
extern struct engine_settings run_settings;

uint64_t counters_capacity(void);
uint32_t counters_resume_count(void);

/* Maps and closes a file of the supervisor's. With -1, maps private memory in its place. */
void counters_map_file(void *address, size_t size, int file);

/* In a forked child: goes on with the log in another file. */
void counters_survive_fork(int log_file);

void counters_set_ended(bool has_ended);
void counters_set_executing(bool is_executing);

uint32_t counter_for_block(void);
uint32_t counters_for_other(uint32_t count); /* the first of as many */

static inline uint32_t counter_for_other(void) {
    return counters_for_other(1);
}

/* Simulated caches take r11 for their clock, and the instruction total joins the others. */
static inline bool is_total_a_clock(void) {
    return run_settings.events & ENGINE_CACHE_EVENTS;
}

static inline int64_t *thread_total(struct thread *thread, enum engine_event event) {
    return event == ENGINE_IR && !is_total_a_clock() ? &thread->context.total : &thread_header(thread)->totals[event];
}

/* How many events are on, and so how many counters a cost takes. */
static inline uint32_t counters_per_cost(void) {
    uint32_t count = 1;
    for (uint32_t events = run_settings.events; events; events &= events - 1)
        count++;
    return count;
}

/* Returns the record's index plus 1. */
uint32_t counters_log(struct code_id place, struct engine_record record);

void counters_log_landmark(struct engine_landmark landmark);
void counters_log_layout(struct engine_layout layout);

/* Says that each count of the counter stands for weight executions of the instruction at the place. */
void counters_log_extra(uint32_t counter, struct code_id place, uint64_t weight);

/* Says that the counters are those of the jump from one place to another; the second is 0 unless it is conditional. */
void counters_log_jump(uint32_t executed, uint32_t untaken, struct code_id site, uint64_t target);

/* The first of a counter for each event, for what the engine's C counts at an instruction. */
uint32_t counters_of_instruction(struct code_id place);

/* Adds to one of those, and to the thread's total. Needs no lock. */
void counters_add(struct thread *thread, uint32_t counters, enum engine_event event, int64_t amount);

/* Adds executions of an instruction with these traits, or takes them back, when a block was left in the middle. Does
 * nothing if the thread is not counting. */
void counters_adjust(struct thread *thread, struct code_id place, unsigned traits, int64_t executions);

/* While the trap is armed, the thread faults at its next block counter. Neither needs the lock. */
void counters_arm_trap(struct thread *thread);
void counters_disarm_trap(struct thread *thread);
const void *counters_trap_address(struct thread *thread);
bool counters_is_trap(struct thread *thread, const void *fault_address);
