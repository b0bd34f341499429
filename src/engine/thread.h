/* What the engine keeps for each thread and process of the program.
 *
 * A thread's memory is one reservation, from low to high: the shadow stack, the signal stack, the engine stack, this
 * structure (at the base of gs), the counters that it shares with the supervisor, and what it simulates. */
#pragma once

#include "engine/context_x86_64.h"
#include "engine/modes.h"
#include "engine/signals/state.h"

#include <stdbool.h>
#include <sys/resource.h>

enum { MEMORY_LIMIT_COUNT = 2 };

/* There is more than one in an address space only while a vfork child runs. */
struct process {
    int channel, executable;
    const struct filters *common_filters; /* seccomp filters that one thread has given to all */
    bool is_traced;
    struct memory_limit {
        struct rlimit value;
        bool is_set; /* by this image */
    } memory_limits[MEMORY_LIMIT_COUNT];
    struct signal_action actions[SIGNAL_COUNT + 1];
};

struct thread {
    struct context context;
    struct process *process;
    int tid;

    /* What a thread hands on to the threads, children and programs that it starts. */
    struct heritage {
        uint64_t random_state;
        const struct filters *filters;
        bool is_strict; /* seccomp's strict mode */
    } heritage;

    uintptr_t pc;     /* the program's next instruction, when at_boundary */
    bool at_boundary; /* between two of the program's instructions, with all counts settled */
    volatile bool in_engine;
    volatile bool is_trap_armed;
    volatile bool is_shadow_stack_full;

    run_mode switches;
    uint32_t resumes_followed;

    /* Where a fault or a trap stopped the thread, until the dispatcher has corrected the counts. */
    struct stop {
        uint32_t block, instructions_done;
        bool is_counted;
        uint64_t repetitions;
    } stop;

    struct thread_signals signals;

    char *memory;
    size_t memory_size;
    struct frame *shadow_base; /* one past the oldest frame */
    uintptr_t stack_origin;    /* where the stack that it runs on began */
    uint32_t stack_claim;
    struct thread *next;
    uint32_t is_free;
    bool is_freed_by_parent; /* a vfork child, which may leave by exec */
    bool has_reusable_counters;

    /* Memory that a successful exec by a vfork child leaves for its parent to free. */
    void *exec_scratch;
    size_t exec_scratch_size;
    struct process own_process; /* of a child that shares memory, but not signal handlers */
};

enum { THREAD_COUNTERS_OFFSET = 8192, SHADOW_STACK_GUARD_SIZE = 16384 };
_Static_assert(sizeof(struct thread) <= THREAD_COUNTERS_OFFSET, "the counters follow the thread");

static inline struct thread *current_thread(void) {
    struct thread *thread;
    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(thread) : "i"(offsetof(struct context, thread)));
    return thread;
}

static inline struct process *current_process(void) {
    return current_thread()->process;
}

static inline int64_t *thread_counters(struct thread *thread) {
    return (int64_t *)((char *)thread + THREAD_COUNTERS_OFFSET);
}

static inline struct engine_thread_header *thread_header(struct thread *thread) {
    return (struct engine_thread_header *)thread_counters(thread);
}

/* Gives the starting engine a process, and enough of a thread to send messages and make system calls. */
void thread_bootstrap(void);

/* A thread with an empty shadow stack, in the caller's process, or NULL if there is no room. The caller holds the
 * engine lock. */
struct thread *thread_create(size_t stack_size);

/* Makes the calling task, whose signals are blocked, this thread, and runs the program from its context. */
_Noreturn void thread_begin(struct thread *thread);

/* Tells the supervisor whether the thread's total can be checked against its counters. */
void thread_set_settled(struct thread *thread, bool is_settled);

void thread_record_name(struct thread *thread);

/* The list of all threads, ended ones too. The caller holds the engine lock. */
struct thread *threads_first(void);

/* Brings every other thread to the dispatcher, once it runs the program's code. The caller holds the engine lock. */
void thread_interrupt_others(const struct thread *thread);

/* Closes the open calls of a thread that will run no more, so that another may take its place. */
void thread_finish(struct thread *thread);

/* The same for one that was killed outside a system call. Its running total died in a register, so its calls stay open
 * for the supervisor to settle, and the next thread gets other counters. */
void thread_abandon(struct thread *thread);

/* In a forked child: forgets the other threads, and counts from zero in the given file, or privately if that is -1. */
void thread_survive_fork(struct thread *thread, int counter_file);
