/* The processes and threads that are being sampled, and the samples that are booked to them. */
#pragma once

#include "base/map.h"
#include "collect/sample/address_space.h"
#include "collect/sample/journal.h"
#include "collect/sample/ptrace/float_unit_x86_64.h"
#include "collect/sample/ptrace/injection_x86_64.h"

/* No run has both. */
enum { FIRST_FPE_EVENT = FIRST_PERF_EVENT };

/* One image: exec starts another. */
struct sampled_process {
    pid_t pid, parent_pid;
    struct address_space *space;
    char *command;  /* NULL until it is needed */
    process_id row; /* 0 until it has a sample */
    uint32_t executable;
    unsigned thread_count;

    /* The call counter's. Until it has one of its own, a child has its parent's log. */
    struct code_log *log;
    bool has_own_log;
    pid_t own_pid; /* in its pid namespace; 0 until it is needed */

    /* The ptrace sampler's. */
    struct injection_site injection_site;
    ARRAY(int) spent_timers; /* of threads that have ended */
    struct signal_action sigfpe_action;
    uint64_t sigfpe_repairs; /* how often that has been put back */
};

/* From /proc/PID/task/TID/schedstat. */
struct scheduling {
    int64_t time; /* when it was read */
    int64_t running, queued, slices;
};

struct sampled_thread {
    pid_t tid;
    pid_t creator; /* the thread of its own process that started it, or 0 */
    struct sampled_process *process;
    char name[16];
    thread_id row; /* 0 until it has a sample */
    size_t position;
    bool is_exiting; /* the kernel is still clearing up after it */

    struct stack last_stack; /* of its latest sample or wait */
    int64_t cpu_used;        /* by the kernel's account, while recording */
    int64_t cpu_booked;
    int64_t queued_unbooked;

    int schedstat_file, syscall_file;
    struct scheduling latest;       /* a time of 0 means that there is none to measure from */
    struct scheduling last_blocked; /* when it was last seen waiting */
    int64_t held;                   /* stopped by the sampler, since then */
    int64_t last_change;
    bool is_waiting, has_waited_for_io;

    /* The wait that is being observed, which has last_stack. */
    struct sample wait;
    int64_t wait_length;

    /* The call counter's. */
    pid_t own_tid;
    size_t counters_index; /* where they were last found in its image */

    /* The ptrace sampler's. */
    int timer;
    bool needs_timer, is_job_stopped;
    struct burst {
        bool is_followed, is_in_syscall, is_interrupted, has_filter;
        int64_t withheld; /* time that its ticks claimed, and it did not have */
        int64_t used_at_stop, used_at_tick, kernel_unbooked;
        int64_t followed_since, period_start, calls_this_period;
        int64_t rest, rest_end; /* the latest pause in the following; 0 if there has been none */
    } burst;
    struct fpe_thread {
        bool has_begun, is_counted;
        struct float_unit unit;
        unsigned paused; /* the kinds of exception that have been capped */
        bool is_watched; /* it has stopped at every system call so far */
        int watched_calls;
        uint64_t signal_mask;  /* at its last stop */
        uint64_t repairs_seen; /* the process's count by then */
        bool has_had_signal;   /* since its traps were last set */
        bool holds_sigfpe;     /* blocked and pending */
        bool is_setting_action;
        struct signal_action next_action;
    } fpe;
};

struct tasks {
    struct journal *journal;
    struct object_cache *objects;
    struct call_counter *counter; /* or NULL */
    ARRAY(struct sampled_thread *) threads;
    struct map positions_by_tid;
    process_id process_rows;
    thread_id thread_rows;

    int64_t start;    /* of the run, on the monotonic clock */
    int64_t interval; /* of CPU time between samples */
    bool is_recording;
    bool sees_kernel; /* whether time in the kernel gives samples */
    bool is_tracing;
    part_id part;

    int64_t cpu_used, cpu_booked, kernel_booked;
    int64_t lost_samples;
    int64_t lost_unbooked; /* CPU time that is missing for that reason, rather than because it was in the kernel */
    int64_t unwatched;     /* how long tacho was held up while threads may have begun or ended waits */
    int64_t last_stir;     /* when a wait last began, or a stack had to be read from the running program */
    bool has_seen_32_bit;
};

void tasks_deinit(struct tasks *tasks);

/* NULL if the thread is unknown. */
struct sampled_thread *tasks_find(const struct tasks *tasks, pid_t tid);

/* Adds a thread. It joins the process of `relative` if that has this pid, and otherwise starts a new process with a
 * copy of that one's mappings. The relative may be NULL. A birth of 0 is a thread that has been running for a while. */
struct sampled_thread *tasks_add(struct tasks *tasks, pid_t pid, pid_t tid, const struct sampled_thread *relative,
                                 int64_t birth);

/* Any thread of the process, or NULL. */
struct sampled_thread *tasks_find_in(const struct tasks *tasks, pid_t pid);

/* The process has executed a new program, and has only its first thread now. */
struct sampled_thread *tasks_exec(struct tasks *tasks, pid_t pid, int64_t time);

void tasks_remove(struct tasks *tasks, struct sampled_thread *thread);

void tasks_rename(struct tasks *tasks, struct sampled_thread *thread, const char *name);
void tasks_reread_name(struct tasks *tasks, struct sampled_thread *thread);

/* Gives the thread and its process their rows in the profile. */
thread_id tasks_publish(struct tasks *tasks, struct sampled_thread *thread);

/* Appends the program's frames, and sets the quality. */
void tasks_unwind(struct tasks *tasks, struct sampled_thread *thread, const struct thread_snapshot *snapshot,
                  struct stack *stack);

/* Books a cost to the thread. The sample's time is on the monotonic clock. */
void tasks_book(struct tasks *tasks, struct sampled_thread *thread, struct sample sample, const struct stack *stack,
                event_id event, int64_t cost);

/* The same for time that has no stack. The thread is NULL if that is unknown too. */
void tasks_book_marker(struct tasks *tasks, struct sampled_thread *thread, enum marker marker, int64_t cost);

/* Books a sample of a running thread. The stack holds its kernel frames, if any, and is left empty. */
void tasks_book_running(struct tasks *tasks, struct sampled_thread *thread, struct sample sample, struct stack *stack,
                        const struct thread_snapshot *snapshot, event_id event, int64_t cost);

void tasks_note_lost(struct tasks *tasks, int64_t samples);
