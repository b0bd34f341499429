/* The time that gives no CPU samples: waiting, the run queue, and the kernel where that may not be sampled.
 *
 * No thread is ever stopped or woken for this. The scheduler's clocks say how much time there was, and a waiting
 * thread's system call and stack are read from outside. */
#pragma once

#include "collect/sample/tasks.h"

/* Looks at every thread. The gap is the time since the last look, and the delay is how much of that was unplanned. */
void waits_observe(struct tasks *tasks, int64_t gap, int64_t delay);

/* Reads the thread's clocks. Returns false if it is gone. */
bool waits_read_clocks(struct tasks *tasks, struct sampled_thread *thread);

/* The thread has been seen running. */
void waits_end_wait(struct tasks *tasks, struct sampled_thread *thread);

/* Books what has gathered. Only the last time may it include CPU time that could still be owed a sample. */
void waits_settle(struct tasks *tasks, struct sampled_thread *thread, bool is_last);

/* Recording starts, or goes on after a pause. */
void waits_restart(struct tasks *tasks);
