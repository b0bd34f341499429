/* System calls that a stopped thread makes for the sampler. */
#pragma once

#include "collect/sample/ptrace/injection_site_x86_64.h"
#include "collect/sample/ptrace/tracee_x86_64.h"

/* As the kernel takes it from a 64-bit process. */
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

/* At a system call's entry: takes the thread to the exit without it, from where it will make the call again. */
void postpone_system_call(pid_t tid, struct injection_site *site);

/* A stretch in which the thread makes system calls for the sampler, with its signals blocked. */
struct injection {
    pid_t tid;
    struct user_regs_struct saved;
    uint64_t saved_mask;
    uint64_t instruction;
    uint64_t scratch; /* below the red zone */
    uint64_t saved_scratch[16];
    int signal; /* the one that the thread has stopped for, if it is to be queued again */
    bool is_32_bit, has_failed, is_gone;
};

/* The thread is in a signal-delivery or PTRACE_EVENT_STOP stop. Returns false if nothing was done. */
bool injection_begin(struct injection *injection, pid_t tid, struct injection_site *site);

/* Puts everything back. The thread will stop once more when it is continued. */
void injection_end(struct injection *injection);

void inject_set_action(struct injection *injection, int signal, const struct signal_action *action);
/* Leaves the action alone if it fails. */
void inject_get_action(struct injection *injection, int signal, struct signal_action *action);

/* A periodic timer on the CPU clock of any thread of the process, which signals that thread. The tid is the one that
 * the process knows. Returns the timer's id, or -1. */
int inject_timer_start(struct injection *injection, pid_t tid, int signal, int64_t interval);
void inject_timer_delete(struct injection *injection, int timer);

/* Whether a signal comes from such a timer. */
bool is_injected_timer_signal(const siginfo_t *info);
