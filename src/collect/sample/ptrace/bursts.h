/* A thread that works in short, regular bursts can keep step with the scheduler's tick, and so always miss its CPU
 * timer, or always meet it. Such a thread is followed from system call to system call instead. While it is known to be
 * in user mode it can be stopped at a random moment without cutting any call short, and its samples are weighed by the
 * scheduler's precise clock. */
#pragma once

#include "collect/sample/tasks.h"

/* At a timer's signal: how much of the ticks' time the thread has really had. */
int64_t bursts_weigh_ticks(struct tasks *tasks, struct sampled_thread *thread, int64_t ticks);

/* At a random moment, just after the threads' clocks have been read. */
void bursts_look(struct tasks *tasks);

/* At a stop for a system call, and at any stop outside one. */
void bursts_handle_syscall_stop(struct tasks *tasks, struct sampled_thread *thread);
void bursts_handle_other_stop(struct tasks *tasks, struct sampled_thread *thread);
