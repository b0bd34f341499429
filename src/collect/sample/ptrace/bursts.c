#include "collect/sample/ptrace/bursts.h"

#include <sys/ptrace.h>

#include "base/clock.h"
#include "collect/procfs.h"
#include "collect/sample/ptrace/injection_x86_64.h"
#include "collect/sample/ptrace/timers.h"
#include "collect/sample/waits.h"

enum {
    /* Two stops for each call slow the thread down, so it is given a rest if it makes this many in a period. */
    MOST_CALLS = 200,
    CALL_PERIOD = 50 * MILLISECOND,
    LONGEST_REST = 32 * CALL_PERIOD,
    LEAST_PROGRESS = 20000, /* nanoseconds */
};

static int64_t unbooked(const struct sampled_thread *thread) {
    return thread->cpu_used - thread->cpu_booked;
}

/* Once a thread has had to be followed, a small share is evidence enough. */
static bool is_out_of_step(const struct tasks *tasks, const struct sampled_thread *thread) {
    int64_t error = unbooked(thread) > thread->burst.withheld ? unbooked(thread) : thread->burst.withheld;
    return tasks->is_recording && error > 3 * tasks->interval && (thread->burst.rest || error > thread->cpu_used / 10);
}

/* A seccomp filter might kill the program for the call that stands in for a postponed one. */
static bool has_own_filter(struct sampled_thread *thread) {
    thread->burst.has_filter = thread->burst.has_filter || procfs_has_own_seccomp_filter(thread->tid);
    return thread->burst.has_filter;
}

static bool should_follow(const struct tasks *tasks, struct sampled_thread *thread) {
    return thread->latest.time >= thread->burst.rest_end && is_out_of_step(tasks, thread) && !has_own_filter(thread);
}

int64_t bursts_weigh_ticks(struct tasks *tasks, struct sampled_thread *thread, int64_t ticks) {
    int64_t cost = ticks * tasks->interval;
    if (thread->burst.is_followed)
        return 0;
    if (!waits_read_clocks(tasks, thread) || !thread->latest.slices)
        return cost;
    thread->burst.used_at_tick = thread->cpu_used;
    /* A thread that cannot be followed has only its ticks to carry its time. */
    if ((thread->burst.has_filter || thread->burst.rest) && unbooked(thread) > cost + 2 * tasks->interval)
        return unbooked(thread);
    int64_t most = unbooked(thread) + tasks->interval;
    if (cost <= most)
        return cost;
    thread->burst.withheld += cost - most;
    return most;
}

/* Following can start at a timer's stop, but a thread that always misses its timer has to be stopped in a wait. The
 * kernel resumes sleeps and locks exactly. epoll starts its timeout again, which matters little if it has just begun.
 * The thread may wake at any moment, so one that makes blocking transfers is left alone. */
static bool can_be_stopped_waiting(struct tasks *tasks, struct sampled_thread *thread) {
    enum thread_state state = thread->wait.state;
    bool has_just_begun = thread->last_change == thread->latest.time;
    bool misses_timer = thread->cpu_used - thread->burst.used_at_tick > 4 * tasks->interval;
    return misses_timer && !thread->has_waited_for_io &&
           (state == STATE_SLEEP || state == STATE_LOCK || (state == STATE_POLL && has_just_begun)) &&
           should_follow(tasks, thread) && waits_read_clocks(tasks, thread) && thread->is_waiting;
}

/* A filter may have come since the following began. It might not allow even the call that resumes a sleep. */
static bool can_be_stopped_running(struct sampled_thread *thread) {
    return !thread->burst.is_in_syscall && !has_own_filter(thread);
}

void bursts_look(struct tasks *tasks) {
    array_for_each (entry, &tasks->threads) {
        struct sampled_thread *thread = *entry;
        struct burst *burst = &thread->burst;
        if (!tasks->is_recording || thread->is_job_stopped || burst->is_interrupted)
            continue;
        bool is_safe = burst->is_followed ? can_be_stopped_running(thread) : can_be_stopped_waiting(tasks, thread);
        burst->is_interrupted = is_safe && ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL) == 0;
    }
}

static void take_sample(struct tasks *tasks, struct sampled_thread *thread, enum thread_state state, int64_t cost) {
    struct thread_snapshot snapshot;
    struct stack stack = {0};
    bool was_in_kernel;
    if (cost > 0 && tasks->is_recording && tracee_snapshot(thread->tid, &snapshot, &was_in_kernel))
        tasks_book_running(tasks, thread, (struct sample){monotonic_now() - cost, 1, .state = state}, &stack, &snapshot,
                           EVENT_CPU, cost);
    array_deinit(&stack.frames);
}

/* A thread that shares tacho's processor is often caught before it has got away from its last call, which is no random
 * moment. Looks may come more often than -F asks for. */
static void sample_user_time(struct tasks *tasks, struct sampled_thread *thread) {
    waits_read_clocks(tasks, thread);
    int64_t cost = unbooked(thread) - thread->burst.kernel_unbooked;
    if (thread->cpu_used - thread->burst.used_at_stop >= LEAST_PROGRESS && cost >= tasks->interval * 3 / 4)
        take_sample(tasks, thread, STATE_USER, cost);
}

void bursts_handle_other_stop(struct tasks *tasks, struct sampled_thread *thread) {
    struct burst *burst = &thread->burst;
    if (burst->is_followed && burst->is_interrupted)
        sample_user_time(tasks, thread);
    burst->is_in_syscall = burst->is_interrupted = false;
    if (burst->is_followed || !should_follow(tasks, thread))
        return;
    /* A timer can expire at the stop for a call's entry, and its signal would then cut the call short. */
    timers_retire(thread);
    burst->is_followed = true;
    burst->followed_since = burst->period_start = thread->latest.time;
    burst->calls_this_period = 0;
}

static void enter_call(struct sampled_thread *thread) {
    struct burst *burst = &thread->burst;
    /* The interruption may still be pending, and would cut this call short. */
    if (burst->is_interrupted && !has_own_filter(thread)) {
        postpone_system_call(thread->tid, &thread->process->injection_site);
        burst->is_in_syscall = false;
    }
    burst->is_interrupted = false;
}

/* A flurry of calls costs a short rest. They grow for a thread that keeps making too many. */
static void begin_rest(struct burst *burst, int64_t now) {
    if (!burst->rest || now - burst->followed_since > 2L * CALL_PERIOD)
        burst->rest = CALL_PERIOD;
    else if (burst->rest < LONGEST_REST)
        burst->rest *= 2;
    burst->rest_end = now + burst->rest;
}

static void leave_call(struct tasks *tasks, struct sampled_thread *thread) {
    struct burst *burst = &thread->burst;
    burst->kernel_unbooked += thread->cpu_used - burst->used_at_stop;
    if (burst->kernel_unbooked >= tasks->interval / 2) {
        take_sample(tasks, thread, STATE_KERNEL, burst->kernel_unbooked);
        burst->kernel_unbooked = 0;
    }
    if (thread->latest.time - burst->period_start > CALL_PERIOD) {
        burst->period_start = thread->latest.time;
        burst->calls_this_period = 0;
    }
    bool needs_rest = ++burst->calls_this_period > MOST_CALLS;
    if (needs_rest)
        begin_rest(burst, thread->latest.time);
    burst->is_followed = tasks->is_recording && !burst->has_filter && !needs_rest;
}

void bursts_handle_syscall_stop(struct tasks *tasks, struct sampled_thread *thread) {
    waits_read_clocks(tasks, thread);
    thread->burst.is_in_syscall = !thread->burst.is_in_syscall;
    if (thread->burst.is_in_syscall)
        enter_call(thread);
    else
        leave_call(tasks, thread);
    thread->burst.used_at_stop = thread->cpu_used;
}
