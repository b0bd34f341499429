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

uint32_t counter_for_block(void);
uint32_t counter_for_other(void);

void counters_log(const struct engine_record *record);

/* Says that each count of the counter stands for weight executions of the instruction at the place. */
void counters_log_extra(uint32_t counter, struct code_id place, uint64_t weight);

/* Adds executions, or takes them back, when a block was left in the middle. Does nothing if the thread is not counting.
 */
void counters_adjust(struct thread *thread, struct code_id place, int64_t executions);

/* While the trap is armed, the thread faults at its next block counter. Neither needs the lock. */
void counters_arm_trap(struct thread *thread);
void counters_disarm_trap(struct thread *thread);
const void *counters_trap_address(struct thread *thread);
bool counters_is_trap(struct thread *thread, const void *fault_address);
