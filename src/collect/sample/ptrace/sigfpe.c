#include "collect/sample/ptrace/sigfpe.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "collect/procfs.h"

static enum disposition known_disposition(const struct sampled_process *process) {
    uint64_t handler = process->sigfpe_action.handler;
    return handler < SIGNAL_CAUGHT ? (enum disposition)handler : SIGNAL_CAUGHT;
}

static uint64_t present_mask(pid_t tid) {
    uint64_t mask = 0;
    ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask);
    return mask;
}

static bool is_known_to_block(const struct sampled_thread *thread) {
    return thread->fpe.signal_mask & signal_bit(SIGFPE);
}

/* To be asked once the action is found reset: a thread that did it has the signal pending, or has stopped for it. */
static bool may_others_have_trapped(const struct tasks *tasks, const struct sampled_thread *thread) {
    array_for_each (other, &tasks->threads)
        if (*other != thread && (*other)->process == thread->process &&
            (procfs_status_field((*other)->tid, "SigPnd", 16) & signal_bit(SIGFPE) ||
             procfs_state(thread->process->pid, (*other)->tid) == 't'))
            return true;
    return false;
}

static void note_mask(struct sampled_thread *thread, uint64_t mask) {
    thread->fpe.signal_mask = mask;
    thread->fpe.repairs_seen = thread->process->sigfpe_repairs;
}

static bool has_lost_action(const struct sampled_thread *thread) {
    return known_disposition(thread->process) != SIGNAL_DEFAULT &&
           procfs_disposition(thread->tid, SIGFPE) == SIGNAL_DEFAULT;
}

/* A seccomp filter might kill the program for a call that it does not expect. */
static bool begin(struct injection *injection, struct sampled_thread *thread) {
    return !procfs_has_own_seccomp_filter(thread->tid) &&
           injection_begin(injection, thread->tid, &thread->process->injection_site);
}

bool sigfpe_is_imminent(pid_t tid) {
    return tracee_has_pending(tid, SIGFPE) && !(present_mask(tid) & signal_bit(SIGFPE));
}

void sigfpe_look(struct tasks *tasks, struct sampled_thread *thread) {
    note_mask(thread, present_mask(thread->tid));
    if (thread->fpe.is_watched)
        return;
    enum disposition present = procfs_disposition(thread->tid, SIGFPE);
    struct injection injection;
    if (present == known_disposition(thread->process) ||
        (present == SIGNAL_DEFAULT && may_others_have_trapped(tasks, thread)))
        return;
    if (present != SIGNAL_CAUGHT) {
        thread->process->sigfpe_action = (struct signal_action){.handler = present};
    } else if (begin(&injection, thread)) {
        inject_get_action(&injection, SIGFPE, &thread->process->sigfpe_action);
        injection_end(&injection);
    }
}

/* The call may write the old action over the new one. */
void sigfpe_enter_call(struct sampled_thread *thread, const struct system_call *call) {
    struct fpe_thread *state = &thread->fpe;
    state->is_setting_action = call->number == SYS_rt_sigaction && (int)call->arguments[0] == SIGFPE &&
                               call->arguments[1] &&
                               tracee_peek(thread->tid, call->arguments[1], (uint64_t *)&state->next_action,
                                           sizeof state->next_action / sizeof(uint64_t));
}

void sigfpe_leave_call(struct sampled_thread *thread, const struct system_call *call) {
    if (thread->fpe.is_setting_action && !call->has_failed)
        thread->process->sigfpe_action = thread->fpe.next_action;
    thread->fpe.is_setting_action = false;
    note_mask(thread, present_mask(thread->tid));
}

/* A handler tells, by being lost or not, unless another thread has had a hand in that. Failing that, if the mask has
 * changed unseen, SIGFPE is taken to have gone the way of SIGILL: programs block both or neither. */
static bool was_blocked(const struct tasks *tasks, const struct sampled_thread *thread, uint64_t mask, bool is_lost) {
    if (thread->fpe.is_watched)
        return is_known_to_block(thread);
    if (known_disposition(thread->process) == SIGNAL_CAUGHT &&
        thread->fpe.repairs_seen == thread->process->sigfpe_repairs &&
        !(is_lost && may_others_have_trapped(tasks, thread)))
        return is_lost;
    bool has_changed = (mask ^ thread->fpe.signal_mask) & ~signal_bit(SIGFPE);
    return has_changed ? mask & signal_bit(SIGILL) : is_known_to_block(thread);
}

bool sigfpe_restore_mask(struct tasks *tasks, struct sampled_thread *thread) {
    uint64_t mask = present_mask(thread->tid);
    bool is_lost = has_lost_action(thread), is_blocked = was_blocked(tasks, thread, mask, is_lost);
    note_mask(thread, is_blocked ? mask | signal_bit(SIGFPE) : mask);
    if (is_blocked)
        ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &thread->fpe.signal_mask);
    return is_lost;
}

bool sigfpe_restore_action(struct tasks *tasks, struct sampled_thread *thread, int signal) {
    struct injection injection;
    if (!begin(&injection, thread)) {
        journal_warn(tasks->journal, "%s blocks or ignores SIGFPE, and its action for that signal could not be kept",
                     thread->name);
        return false;
    }
    injection.signal = signal;
    inject_set_action(&injection, SIGFPE, &thread->process->sigfpe_action);
    injection_end(&injection);
    thread->fpe.repairs_seen = ++thread->process->sigfpe_repairs;
    return true;
}

bool sigfpe_was_forced_out(const struct sampled_thread *thread) {
    return thread->fpe.is_watched && is_known_to_block(thread) && !(present_mask(thread->tid) & signal_bit(SIGFPE));
}

int sigfpe_deliver(struct tasks *tasks, struct sampled_thread *thread) {
    if (!is_known_to_block(thread) && has_lost_action(thread) && may_others_have_trapped(tasks, thread) &&
        sigfpe_restore_action(tasks, thread, SIGFPE))
        return 0;
    struct signal_action *action = &thread->process->sigfpe_action;
    if (known_disposition(thread->process) == SIGNAL_CAUGHT && (action->flags & SA_RESETHAND))
        action->handler = SIGNAL_DEFAULT;
    return SIGFPE;
}
