/* Keeping the program's own settings for SIGFPE.
 *
 * When a thread traps while the signal is blocked or ignored, the kernel unblocks it and resets its action, before
 * tacho hears of it. So both must be known beforehand, and put back. They are known exactly while the thread's system
 * calls are watched, and otherwise as of its last sample. */
#pragma once

#include "collect/sample/ptrace/injection_x86_64.h"
#include "collect/sample/tasks.h"

/* Whether the thread's next stop is for SIGFPE. It may have trapped, so its mask and flags are not to be trusted. */
bool sigfpe_is_imminent(pid_t tid);

/* At a stop for a sample or an interruption, which may be followed by another. */
void sigfpe_look(struct tasks *tasks, struct sampled_thread *thread);

void sigfpe_enter_call(struct sampled_thread *thread, const struct system_call *call);
void sigfpe_leave_call(struct sampled_thread *thread, const struct system_call *call);

/* At a trap: blocks the signal again if it was blocked. Returns whether the action has to be restored too. */
bool sigfpe_restore_mask(struct tasks *tasks, struct sampled_thread *thread);

/* The thread keeps the signal, if it is given one, and will stop for it again. False if nothing was done. */
bool sigfpe_restore_action(struct tasks *tasks, struct sampled_thread *thread, int signal);

/* At a SIGFPE that was sent: whether it had been waiting, blocked, and has taken the place of a trap's. */
bool sigfpe_was_forced_out(const struct sampled_thread *thread);

/* At a SIGFPE that is the program's own. Returns the signal to resume the thread with. */
int sigfpe_deliver(struct tasks *tasks, struct sampled_thread *thread);
