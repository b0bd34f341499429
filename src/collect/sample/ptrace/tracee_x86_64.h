/* What the sampler does to a thread that ptrace has stopped. */
#pragma once

#include <signal.h>
#include <sys/user.h>

#include "collect/sample/address_space.h"

/* As the kernel takes it from a 64-bit process. */
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

static inline uint64_t signal_bit(int signal) {
    return UINT64_C(1) << (signal - 1);
}

bool tracee_peek(pid_t tid, uint64_t address, uint64_t *words, size_t count);

/* Returns false if the thread is gone. */
bool tracee_snapshot(pid_t tid, struct thread_snapshot *snapshot, bool *was_in_kernel);

/* Under ptrace even an ignored signal, or a stop, makes some calls fail with EINTR. Has the kernel restart them. */
void tracee_hide_interruption(pid_t tid);

/* At a signal's stop: drops the signal, and runs one instruction. Returns 0, or a signal that came instead and is yet
 * to be delivered, or -1 if the thread is gone. */
int tracee_step(pid_t tid);

/* Whether the signal has been sent to this very thread, and waits. */
bool tracee_has_pending(pid_t tid, int signal);

struct system_call {
    bool is_entry;
    bool has_failed;               /* known at the exit */
    uint64_t number, arguments[2]; /* known at the entry */
};

/* At a system call's stop. Needs Linux 5.3. */
bool tracee_system_call(pid_t tid, struct system_call *call);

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
    int signal; /* the one that the thread has stopped for, if it is to be queued again */
    bool is_32_bit, has_failed, is_gone;
};

/* The thread is in a signal-delivery or PTRACE_EVENT_STOP stop. The address of a system call instruction is found if
 * it is 0. Returns false if nothing was done. */
bool injection_begin(struct injection *injection, pid_t tid, uint64_t *instruction);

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
