#include "collect/sample/tasks.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/calls/counter.h"
#include "collect/exact/code_log.h"
#include "collect/procfs.h"
#include "collect/sample/waits.h"

/* The map cannot forget a key, so positions count from 1, and 0 is a thread that has ended. */
struct sampled_thread *tasks_find(const struct tasks *tasks, pid_t tid) {
    uint32_t position = map_get(&tasks->positions_by_tid, (uint64_t)tid);
    return position && position != MAP_MISSING ? tasks->threads.items[position - 1] : NULL;
}

struct sampled_thread *tasks_find_in(const struct tasks *tasks, pid_t pid) {
    struct sampled_thread *leader = tasks_find(tasks, pid);
    for (size_t i = 0; !leader && i < tasks->threads.count; i++)
        if (tasks->threads.items[i]->process->pid == pid)
            return tasks->threads.items[i];
    return leader;
}

static void place(struct tasks *tasks, struct sampled_thread *thread, size_t position) {
    thread->position = position;
    tasks->threads.items[position] = thread;
    map_set(&tasks->positions_by_tid, (uint64_t)thread->tid, (uint32_t)position + 1);
}

static void forget_ended_tids(struct tasks *tasks) {
    enum { SLACK = 4096 };
    if (tasks->positions_by_tid.count < 2 * tasks->threads.count + SLACK)
        return;
    map_deinit(&tasks->positions_by_tid);
    for (size_t i = 0; i < tasks->threads.count; i++)
        place(tasks, tasks->threads.items[i], i);
}

static struct sampled_process *create_process(struct tasks *tasks, pid_t pid, struct sampled_process *parent) {
    struct sampled_process *process = must_calloc(1, sizeof *process);
    process->pid = pid;
    process->parent_pid = parent ? parent->pid : (pid_t)procfs_status_field(pid, "PPid", 10);
    process->space = parent ? address_space_fork(parent->space, pid) : address_space_create(tasks->objects, pid);
    process->command = parent && parent->command ? must_strdup(parent->command) : NULL;
    if (parent)
        process->sigfpe_action = parent->sigfpe_action;
    if (parent && tasks->counter)
        process->log = code_log_share(call_counter_log(tasks->counter, parent));
    return process;
}

static void leave_process(struct tasks *tasks, struct sampled_process *process) {
    if (--process->thread_count)
        return;
    if (process->row)
        journal_forget_process(tasks->journal, process->pid);
    address_space_destroy(process->space);
    code_log_release(process->log);
    array_deinit(&process->spent_timers);
    free(process->command);
    free(process);
}

struct sampled_thread *tasks_add(struct tasks *tasks, pid_t pid, pid_t tid, const struct sampled_thread *relative,
                                 int64_t birth) {
    struct sampled_thread *thread = must_malloc(sizeof *thread);
    *thread = (struct sampled_thread){.tid = tid,
                                      .schedstat_file = -1,
                                      .syscall_file = -1,
                                      .latest.time = birth,
                                      .last_blocked.time = birth,
                                      .timer = -1};
    bool is_sibling = relative && relative->process->pid == pid;
    thread->process = is_sibling ? relative->process : create_process(tasks, pid, relative ? relative->process : NULL);
    thread->process->thread_count++;
    thread->creator = is_sibling && birth ? relative->tid : 0;
    if (relative && birth)
        tasks_rename(tasks, thread, relative->name);
    else
        tasks_reread_name(tasks, thread);

    struct sampled_thread *namesake = tasks_find(tasks, tid);
    if (namesake)
        tasks_remove(tasks, namesake);
    place(tasks, thread, array_push(&tasks->threads, thread));
    return thread;
}

void tasks_remove(struct tasks *tasks, struct sampled_thread *thread) {
    waits_settle(tasks, thread, true);
    if (tasks->counter)
        call_counter_settle_thread(tasks->counter, thread);
    place(tasks, tasks->threads.items[tasks->threads.count - 1], thread->position);
    tasks->threads.count--;
    map_set(&tasks->positions_by_tid, (uint64_t)thread->tid, 0);
    forget_ended_tids(tasks);
    leave_process(tasks, thread->process);
    cleanup_close(&thread->schedstat_file);
    cleanup_close(&thread->syscall_file);
    array_deinit(&thread->last_stack.frames);
    free(thread);
}

struct sampled_thread *tasks_exec(struct tasks *tasks, pid_t pid, int64_t time) {
    const struct sampled_thread *old = tasks_find_in(tasks, pid);
    /* The kernel's clocks run on through exec, but they are those of whichever thread called it. */
    bool was_alone = old && old->tid == pid && old->process->thread_count == 1;
    struct scheduling latest = was_alone ? old->latest : (struct scheduling){0};
    int64_t unbooked = was_alone ? old->cpu_used - old->cpu_booked : 0;
    pid_t parent_pid = old ? old->process->parent_pid : 0;
    /* The engine that only starts the command is no process of the program's. */
    bool keeps_rows = was_alone && tasks->counter && call_counter_is_launcher(tasks->counter, old->process);
    if (was_alone)
        tasks_find(tasks, pid)->cpu_used -= unbooked;
    if (keeps_rows)
        waits_settle(tasks, tasks_find(tasks, pid), true);
    thread_id thread_row = keeps_rows ? old->row : 0;
    process_id process_row = keeps_rows ? old->process->row : 0;
    for (struct sampled_thread *thread; (thread = tasks_find_in(tasks, pid));)
        tasks_remove(tasks, thread);

    struct sampled_thread *thread = tasks_add(tasks, pid, pid, NULL, time);
    thread->latest = thread->last_blocked = latest;
    thread->cpu_used = unbooked;
    thread->row = thread_row;
    thread->process->row = process_row;
    thread->process->parent_pid = parent_pid ?: thread->process->parent_pid;
    thread->process->command = procfs_command_line(pid);
    return thread;
}

void tasks_deinit(struct tasks *tasks) {
    while (tasks->threads.count)
        tasks_remove(tasks, tasks->threads.items[0]);
    array_deinit(&tasks->threads);
    map_deinit(&tasks->positions_by_tid);
}

static void publish_thread(struct tasks *tasks, const struct sampled_thread *thread) {
    journal_thread(tasks->journal, thread->row, (struct thread){thread->process->row, .tid = (uint32_t)thread->tid},
                   thread->name, thread->creator);
}

void tasks_rename(struct tasks *tasks, struct sampled_thread *thread, const char *name) {
    if (strncmp(name, thread->name, sizeof thread->name - 1) == 0)
        return;
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)sizeof thread->name - 1, name);
    if (thread->row)
        publish_thread(tasks, thread);
}

void tasks_reread_name(struct tasks *tasks, struct sampled_thread *thread) {
    char name[sizeof thread->name + 1];
    ssize_t length = procfs_read(thread->process->pid, thread->tid, "comm", name, sizeof name);
    if (length <= 0)
        return;
    name[length - 1] = '\0';
    tasks_rename(tasks, thread, name);
}

static void publish_process(struct tasks *tasks, struct sampled_process *process, const char *name) {
    uint32_t executable = process->executable
                              ?: tasks->counter ? call_counter_executable(tasks->counter, process)
                                                : address_space_executable(process->space);
    if (process->row && executable == process->executable)
        return;
    if (!process->command || !*process->command) {
        free(process->command);
        process->command = procfs_command_line(process->pid);
    }
    process->row = process->row ?: ++tasks->process_rows;
    process->executable = executable;
    tasks->has_seen_32_bit |= executable && address_space_is_32_bit(process->space);
    struct process row = {.pid = (uint32_t)process->pid, .parent_pid = (uint32_t)process->parent_pid};
    journal_process(tasks->journal, process->row, row, *process->command ? process->command : name, executable);
}

thread_id tasks_publish(struct tasks *tasks, struct sampled_thread *thread) {
    publish_process(tasks, thread->process, thread->name);
    if (!thread->row) {
        thread->row = ++tasks->thread_rows;
        publish_thread(tasks, thread);
    }
    return thread->row;
}

void tasks_unwind(struct tasks *tasks, struct sampled_thread *thread, const struct thread_snapshot *snapshot,
                  struct stack *stack) {
    if (tasks->counter)
        call_counter_unwind(tasks->counter, thread, snapshot, stack);
    else
        address_space_unwind(thread->process->space, snapshot, stack);
}

void tasks_book(struct tasks *tasks, struct sampled_thread *thread, struct sample sample, const struct stack *stack,
                event_id event, int64_t cost) {
    if (thread)
        sample.thread = tasks_publish(tasks, thread);
    sample.time = sample.time > tasks->start ? sample.time - tasks->start : 0;
    sample.part = tasks->part;
    if (!journal_sample(tasks->journal, thread ? thread->process->pid : 0, sample, stack, event, cost)) {
        tasks_note_lost(tasks, sample.count);
    } else if (event == EVENT_CPU) {
        tasks->cpu_booked += cost;
        tasks->kernel_booked += sample.state == STATE_KERNEL ? cost : 0;
        if (thread)
            thread->cpu_booked += cost;
    }
}

void tasks_book_marker(struct tasks *tasks, struct sampled_thread *thread, enum marker marker, int64_t cost) {
    struct stack stack = {{&(struct stack_frame){marker, OBJECT_MARKER}, 1, 1}, STACK_MISSING};
    struct sample sample = {monotonic_now() - cost,
                            .state = marker == MARKER_UNKNOWN_KERNEL ? STATE_KERNEL : STATE_UNKNOWN};
    if (cost > 0)
        tasks_book(tasks, thread, sample, &stack, EVENT_CPU, cost);
}

void tasks_book_running(struct tasks *tasks, struct sampled_thread *thread, struct sample sample, struct stack *stack,
                        const struct thread_snapshot *snapshot, event_id event, int64_t cost) {
    waits_end_wait(tasks, thread);
    size_t kernel_frames = stack->frames.count;
    tasks_unwind(tasks, thread, snapshot, stack);
    if (stack->quality == STACK_INFERRED || stack->quality == STACK_CUT)
        tasks->last_stir = sample.time;
    tasks_book(tasks, thread, sample, stack, event, cost);

    struct stack *last = &thread->last_stack;
    last->frames.count = 0;
    for (size_t i = kernel_frames; i < stack->frames.count; i++)
        array_push(&last->frames, stack->frames.items[i]);
    last->quality = stack->quality;
    stack->frames.count = 0;
}

void tasks_note_lost(struct tasks *tasks, int64_t samples) {
    tasks->lost_samples += samples;
    tasks->lost_unbooked += samples * tasks->interval;
}
