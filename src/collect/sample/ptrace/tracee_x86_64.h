/* What the sampler does to a thread that ptrace has stopped. */
#pragma once

#include <signal.h>
#include <sys/user.h>

#include "collect/sample/address_space.h"

/* Returns false if the thread is gone. */
bool tracee_snapshot(pid_t tid, struct thread_snapshot *snapshot, bool *was_in_kernel);

/* Under ptrace even an ignored signal, or a stop, makes some calls fail with EINTR. Has the kernel restart them. */
void tracee_hide_interruption(pid_t tid);

/* At a system call's entry: takes the thread to the exit without it, from where it will make the call again. */
void tracee_postpone_call(pid_t tid);

/* A stretch in which the thread makes system calls for the sampler, with its signals blocked. */
struct injection {
    pid_t tid;
    struct user_regs_struct saved;
    uint64_t saved_mask;
    uint64_t instruction;
    uint64_t scratch; /* below the red zone */
    uint64_t saved_scratch[16];
    bool is_32_bit, has_failed, is_gone;
};

/* The thread is in a signal-delivery or PTRACE_EVENT_STOP stop. The address of a system call instruction is found if
 * it is 0. Returns false if nothing was done. */
bool injection_begin(struct injection *injection, pid_t tid, uint64_t *instruction);

/* Puts everything back. The thread will stop once more when it is continued. */
void injection_end(struct injection *injection);

void inject_ignore_signal(struct injection *injection, int signal);

/* A periodic timer on the CPU clock of any thread of the process, which signals that thread. The tid is the one that
 * the process knows. Returns the timer's id, or -1. */
int inject_timer_start(struct injection *injection, pid_t tid, int signal, int64_t interval);
void inject_timer_delete(struct injection *injection, int timer);

/* Whether a signal comes from such a timer. */
bool is_injected_timer_signal(const siginfo_t *info);
