/* The CPU timers that the ptrace sampler puts into a process.
 *
 * A CPU timer expires only on its thread's way back to user mode, so it never interrupts a wait. Its signal is the one
 * that glibc keeps for setuid, and lets no program block or handle. That is ignored or handled harmlessly, so a process
 * survives the sampler's death. One stopped thread can set up the timers of all the others, which sleep on. */
#pragma once

#include "collect/sample/tasks.h"

enum { TIMER_SIGNAL = 33 };

/* Whether the stopped thread has anything to do for timers_update. */
bool timers_are_due(const struct sampled_thread *thread);

/* Through the stopped thread: starts the timers that its process needs, and deletes the spent ones. */
void timers_update(struct tasks *tasks, struct sampled_thread *thread);

/* Marks the thread's timer as spent. */
void timers_retire(struct sampled_thread *thread);
