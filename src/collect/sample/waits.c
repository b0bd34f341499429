#include "collect/sample/waits.h"

#include <string.h>

#include "base/clock.h"
#include "collect/procfs.h"
#include "collect/sample/wait_kinds_x86_64.h"

enum {
    /* Shorter stays in the run queue are gathered, and booked where the last of them happened. */
    LEAST_QUEUE_SAMPLE = 5 * MILLISECOND,
    /* A thread that has not run for this long is taken to be still waiting, without asking. */
    IDLE_AFTER = 500 * MILLISECOND,
    RETRY_STACK_FOR = 30 * MILLISECOND,
    /* A look that is this late has left a hole in the record of waits. */
    LONG_DELAY = 50 * MILLISECOND,
};

static ssize_t read_thread_file(const struct sampled_thread *thread, int *fd, const char *name, char *text,
                                size_t size) {
    if (*fd >= 0)
        return procfs_reread(*fd, text, size);
    *fd = procfs_open(thread->process->pid, thread->tid, name);
    ssize_t length = procfs_reread(*fd, text, size);
    if (!can_keep_descriptor(*fd)) {
        close(*fd);
        *fd = -1;
    }
    return length;
}

static bool read_scheduling(struct sampled_thread *thread, struct scheduling *clocks) {
    char text[96], *at = text;
    *clocks = (struct scheduling){.time = monotonic_now()};
    /* Some kernels keep no such clocks. Their threads then seem never to run, and each look counts for its gap. */
    if (read_thread_file(thread, &thread->schedstat_file, "schedstat", text, sizeof text) < 0)
        return thread->schedstat_file < 0 && procfs_state(thread->process->pid, thread->tid);
    clocks->running = strtoll(at, &at, 10);
    clocks->queued = strtoll(at, &at, 10);
    clocks->slices = strtoll(at, &at, 10);
    return true;
}

static bool has_run(const struct scheduling *before, const struct scheduling *after) {
    return before->slices != after->slices || before->running != after->running || !after->slices;
}

static void book_wait(struct tasks *tasks, struct sampled_thread *thread) {
    if (thread->wait_length > 0)
        tasks_book(tasks, thread, thread->wait, &thread->last_stack, EVENT_WALL, thread->wait_length);
    thread->wait.time += thread->wait_length;
    thread->wait.count = thread->wait_length = 0;
}

void waits_end_wait(struct tasks *tasks, struct sampled_thread *thread) {
    book_wait(tasks, thread);
    thread->is_waiting = false;
}

static void set_unknown_stack(struct stack *stack) {
    stack->frames.count = 0;
    array_push(&stack->frames, (struct stack_frame){MARKER_UNKNOWN_WAIT, OBJECT_MARKER});
    stack->quality = STACK_MISSING;
}

static void book_queueing(struct tasks *tasks, struct sampled_thread *thread) {
    if (!thread->last_stack.frames.count)
        set_unknown_stack(&thread->last_stack);
    struct sample sample = {thread->latest.time - thread->queued_unbooked, 1, .state = STATE_RUN_QUEUE};
    tasks_book(tasks, thread, sample, &thread->last_stack, EVENT_WALL, thread->queued_unbooked);
    thread->queued_unbooked = 0;
}

bool waits_read_clocks(struct tasks *tasks, struct sampled_thread *thread) {
    struct scheduling now, *latest = &thread->latest;
    if (!read_scheduling(thread, &now))
        return false;
    if (!latest->time || now.running < latest->running)
        *latest = thread->last_blocked = now;
    if (has_run(latest, &now)) {
        waits_end_wait(tasks, thread);
        thread->last_change = now.time;
    }
    if (tasks->is_recording) {
        thread->cpu_used += now.running - latest->running;
        tasks->cpu_used += now.running - latest->running;
        thread->queued_unbooked += now.queued - latest->queued;
    }
    *latest = now;
    return true;
}

enum activity { ACTIVITY_RUNNING, ACTIVITY_BLOCKED, ACTIVITY_HIDDEN };

/* The file reads "running", or the call's number, any arguments, the stack pointer and the pc. */
static enum activity read_activity(struct sampled_thread *thread, long *call, struct thread_snapshot *snapshot) {
    char text[256], *at = text;
    if (read_thread_file(thread, &thread->syscall_file, "syscall", text, sizeof text) <= 0)
        return strchr("SDT", procfs_state(thread->process->pid, thread->tid) ?: 'Z') ? ACTIVITY_HIDDEN
                                                                                     : ACTIVITY_RUNNING;
    *call = strtol(at, &at, 10);
    *snapshot = (struct thread_snapshot){.tid = thread->tid,
                                         .known_registers = 1 << DWARF_RSP | 1 << DWARF_RIP,
                                         .is_in_syscall = *call >= 0,
                                         .is_standing_still = true};
    /* A parent in vfork keeps its return address in the first argument's register. */
    if (*call >= 0 && !address_space_is_32_bit(thread->process->space)) {
        snapshot->registers[DWARF_RDI] = strtoull(at, &at, 16);
        snapshot->known_registers |= 1 << DWARF_RDI;
    }
    while (*at == ' ') {
        snapshot->registers[DWARF_RSP] = snapshot->registers[DWARF_RIP];
        snapshot->registers[DWARF_RIP] = strtoull(at, &at, 16);
    }
    /* A thread that is exiting has no pc. */
    return snapshot->registers[DWARF_RIP] ? ACTIVITY_BLOCKED : ACTIVITY_RUNNING;
}

/* A thread that wakes while its stack is read leaves only its pc beyond doubt. */
static void read_stack(struct tasks *tasks, struct sampled_thread *thread, const struct thread_snapshot *snapshot) {
    struct stack *stack = &thread->last_stack;
    struct scheduling after;
    stack->frames.count = 0;
    tasks_unwind(tasks, thread, snapshot, stack);
    bool has_moved = !read_scheduling(thread, &after) || after.slices != thread->latest.slices;
    if (has_moved && stack->quality == STACK_COMPLETE)
        stack->quality = STACK_INFERRED;
}

static bool begin_wait(struct tasks *tasks, struct sampled_thread *thread, enum activity activity, long call,
                       const struct thread_snapshot *snapshot) {
    enum thread_state previous = thread->wait.state;
    thread->wait = (struct sample){.state = STATE_OTHER_WAIT};
    if (activity == ACTIVITY_HIDDEN) {
        set_unknown_stack(&thread->last_stack);
        return true;
    }
    char state = call < 0 || tasks->is_tracing ? procfs_state(thread->process->pid, thread->tid) : 'S';
    /* It has gone on already, or is waiting for the sampler. */
    if (state == 'R' || (state == 't' && !thread->is_job_stopped))
        return false;
    if (state != 'T' && state != 't')
        thread->wait.state = wait_kind(call, address_space_is_32_bit(thread->process->space), previous);
    thread->has_waited_for_io |= thread->wait.state == STATE_IO && call >= 0;
    read_stack(tasks, thread, snapshot);
    return true;
}

static int64_t waiting_between(const struct scheduling *before, const struct scheduling *after) {
    return (after->time - before->time) - (after->running - before->running) - (after->queued - before->queued);
}

/* Each look at a waiting thread takes the waiting that it has done since the last such look. Waits too short to be seen
 * are thereby shared among those that are. The limit keeps out what is no waiting at all: time stolen by a hypervisor,
 * or spent stopped for the sampler, over a long stretch of work. */
static void extend_wait(struct sampled_thread *thread, int64_t gap) {
    const struct scheduling *now = &thread->latest;
    int64_t length = waiting_between(&thread->last_blocked, now) - thread->held;
    int64_t limit = now->slices ? gap + 15 * MILLISECOND : gap;
    length = length < 0 ? 0 : length > limit ? limit : length;
    if (!thread->wait.count)
        thread->wait.time = now->time - length;
    thread->wait.count++;
    thread->wait_length += length;
    thread->last_blocked = *now;
    thread->held = 0;
}

static void observe(struct tasks *tasks, struct sampled_thread *thread, int64_t gap) {
    if (thread->queued_unbooked >= LEAST_QUEUE_SAMPLE)
        book_queueing(tasks, thread);
    if (!thread->is_waiting || thread->latest.time - thread->last_change < IDLE_AFTER) {
        long call = -1;
        struct thread_snapshot snapshot;
        enum activity activity = read_activity(thread, &call, &snapshot);
        if (activity == ACTIVITY_RUNNING ||
            (!thread->is_waiting && !begin_wait(tasks, thread, activity, call, &snapshot)))
            return;
        /* The thread may have been in a library whose mapping had not been reported yet. */
        bool is_young = thread->latest.time - thread->last_change < RETRY_STACK_FOR;
        if (thread->is_waiting && activity == ACTIVITY_BLOCKED && thread->last_stack.quality >= STACK_CUT &&
            (is_young || thread->wait.count == 1))
            read_stack(tasks, thread, &snapshot);
        tasks->last_stir = thread->is_waiting ? tasks->last_stir : thread->latest.time;
        thread->is_waiting = true;
    }
    extend_wait(thread, gap);
}

/* After a late look. A thread that is waiting has been given its waits already, and the others get them with no stack.
 * False if nothing was missed. */
static bool book_unwatched_waits(struct tasks *tasks, struct sampled_thread *thread, const struct scheduling *before) {
    int64_t length = waiting_between(before, &thread->latest);
    if (!before->time || !thread->latest.slices || !has_run(before, &thread->latest) || length < LONG_DELAY / 2)
        return false;
    if (!thread->is_waiting) {
        struct stack stack = {{&(struct stack_frame){MARKER_UNKNOWN_WAIT, OBJECT_MARKER}, 1, 1}, STACK_MISSING};
        struct sample sample = {before->time, 1, .state = STATE_OTHER_WAIT};
        tasks_book(tasks, thread, sample, &stack, EVENT_WALL, length);
        thread->last_blocked = thread->latest;
        thread->held = 0;
    }
    return true;
}

void waits_observe(struct tasks *tasks, int64_t gap, int64_t delay) {
    bool is_late = delay >= LONG_DELAY && tasks->is_recording, has_missed = false;
    for (size_t i = tasks->threads.count; i-- > 0;) {
        struct sampled_thread *thread = tasks->threads.items[i];
        struct scheduling before = thread->latest;
        bool is_there = waits_read_clocks(tasks, thread);
        has_missed |= !is_there || thread->is_exiting;
        if (thread->is_exiting && (!is_there || procfs_state(thread->process->pid, thread->tid) != 'R')) {
            tasks_remove(tasks, thread);
        } else if (is_there && !thread->is_exiting && tasks->is_recording) {
            observe(tasks, thread, gap);
            has_missed |= is_late && book_unwatched_waits(tasks, thread, &before);
        } else if (!is_there && !tasks->is_tracing) {
            thread->is_exiting = true; /* the record of its end may have been lost */
        }
    }
    tasks->unwatched += is_late && has_missed ? gap : 0;
}

/* What the scheduler has counted and the samples have not. Giving it to neighbouring samples would blame the wrong
 * function, so it has no stack. */
static void book_unsampled_cpu(struct tasks *tasks, struct sampled_thread *thread, bool is_last) {
    int64_t missing = thread->cpu_used - thread->cpu_booked - (is_last ? 0 : tasks->interval);
    if (missing < tasks->interval)
        return;
    if (tasks->sees_kernel) {
        if (is_last && missing > 5 * tasks->interval && missing > thread->cpu_used / 50)
            tasks_book_marker(tasks, thread, MARKER_NOT_SAMPLED, missing);
        return;
    }
    int64_t lost = missing < tasks->lost_unbooked ? missing : tasks->lost_unbooked;
    tasks->lost_unbooked -= lost;
    tasks_book_marker(tasks, thread, MARKER_NOT_SAMPLED, lost);
    tasks_book_marker(tasks, thread, MARKER_UNKNOWN_KERNEL, missing - lost);
}

void waits_settle(struct tasks *tasks, struct sampled_thread *thread, bool is_last) {
    book_wait(tasks, thread);
    if (is_last && thread->queued_unbooked >= tasks->interval)
        book_queueing(tasks, thread);
    book_unsampled_cpu(tasks, thread, is_last);
}

void waits_restart(struct tasks *tasks) {
    array_for_each (thread, &tasks->threads) {
        (*thread)->latest.time = 0;
        waits_read_clocks(tasks, *thread);
    }
}
