#include "collect/sample/ptrace/timers.h"

#include <string.h>

#include "collect/procfs.h"
#include "collect/sample/ptrace/injection_x86_64.h"

bool timers_are_due(const struct sampled_thread *thread) {
    return thread->needs_timer || thread->process->spent_timers.count;
}

void timers_retire(struct sampled_thread *thread) {
    if (thread->timer >= 0)
        array_push(&thread->process->spent_timers, thread->timer);
    thread->timer = -1;
    thread->needs_timer = false;
}

static void make_signal_harmless(struct injection *injection) {
    if (procfs_disposition(injection->tid, TIMER_SIGNAL) == SIGNAL_DEFAULT)
        inject_set_action(injection, TIMER_SIGNAL, &(struct signal_action){.handler = (uintptr_t)SIG_IGN});
}

static void start_timer(struct tasks *tasks, struct injection *injection, struct sampled_thread *thread) {
    thread->needs_timer = false;
    thread->timer =
        injection ? inject_timer_start(injection, procfs_own_tid(thread->tid), TIMER_SIGNAL, tasks->interval) : -1;
    if (thread->timer >= 0 || (injection && injection->has_failed))
        return;
    if (strchr("RSDTt", procfs_state(thread->process->pid, thread->tid) ?: 'Z'))
        journal_warn(tasks->journal, "a thread of %s could not be given a timer, so its CPU time has no stacks%s",
                     thread->name, injection ? "; see ulimit -i" : "; it may have a seccomp filter of its own");
}

void timers_update(struct tasks *tasks, struct sampled_thread *thread) {
    struct sampled_process *process = thread->process;
    struct injection injection;
    /* A filter might kill the program for a call that it does not expect. */
    bool can_inject = !procfs_has_own_seccomp_filter(thread->tid) &&
                      injection_begin(&injection, thread->tid, &process->injection_site);
    if (can_inject && thread->needs_timer)
        make_signal_harmless(&injection);
    array_for_each (timer, &process->spent_timers)
        if (can_inject)
            inject_timer_delete(&injection, *timer);
    process->spent_timers.count = 0;
    array_for_each (other, &tasks->threads)
        if ((*other)->process == process && (*other)->needs_timer)
            start_timer(tasks, can_inject ? &injection : NULL, *other);
    if (can_inject)
        injection_end(&injection);
}
