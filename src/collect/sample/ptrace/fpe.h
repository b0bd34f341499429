/* Counting floating-point exceptions. They are made to trap; at each trap the stack is read, and the instruction is
 * stepped with the traps off. */
#pragma once

#include "collect/sample/tasks.h"

struct fpe_counter;

/* The limit is how many of each kind are counted whatever they cost, or 0 for the usual. */
struct fpe_counter *fpe_counter_create(struct tasks *tasks, int64_t limit);
/* Accepts NULL. */
void fpe_counter_destroy(struct fpe_counter *counter);

/* From now on, each thread's traps are turned off when it stops. A thread that keeps them would die without tacho. */
void fpe_counter_stop(struct fpe_counter *counter);

/* At a stop for a sample or an interruption. */
void fpe_handle_stop(struct fpe_counter *counter, struct sampled_thread *thread);

void fpe_handle_end(struct fpe_counter *counter, const struct sampled_thread *thread);

/* A thread is to stop at system calls while its `fpe.is_watched` is set. Returns whether it is now outside one. */
bool fpe_handle_syscall_stop(struct fpe_counter *counter, struct sampled_thread *thread);

/* At a SIGFPE. Returns the signal to resume the thread with, or -1 if it is gone. */
int fpe_handle_signal(struct fpe_counter *counter, struct sampled_thread *thread);
