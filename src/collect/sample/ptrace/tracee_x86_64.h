/* What the sampler does to a thread that ptrace has stopped. */
#pragma once

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "collect/sample/address_space.h"

/* Left by the kernel in a call that it will restart: ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and
 * ERESTART_RESTARTBLOCK. */
enum { RESTART_IF_WANTED = 512, RESTART_ALWAYS, RESTART_UNLESS_HANDLED, RESTART_WITH_TIME_LEFT = 516 };

enum { TRACE_FAMILY = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC };

static inline bool is_in_32_bit_code(const struct user_regs_struct *registers) {
    enum { CODE_SEGMENT_32_BIT = 0x23 };
    return registers->cs == CODE_SEGMENT_32_BIT;
}

static inline uint64_t signal_bit(int signal) {
    return UINT64_C(1) << (signal - 1);
}

bool tracee_peek(pid_t tid, uint64_t address, uint64_t *words, size_t count);
/* The size is a whole number of words. */
bool tracee_poke(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* Returns the stop's signal and event, or 0 if the thread has ended, which is left for the main loop to find. */
int tracee_wait_for_stop(pid_t tid);

/* Returns false if the thread is gone. */
bool tracee_snapshot(pid_t tid, struct thread_snapshot *snapshot, bool *was_in_kernel);

/* Under ptrace even an ignored signal, or a stop, makes some calls fail with EINTR. Has the kernel restart them. */
void tracee_hide_interruption(pid_t tid);
bool tracee_ignores(pid_t tid, int signal);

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
