/* The signal state that the engine keeps on the program's behalf. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { SIGNAL_COUNT = 64, MOST_ARRIVALS = 8 };

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Instructions raise these, so the engine always handles them. */
#define FAULT_SIGNALS \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP))

/* The kernel's values, which the C library's headers leave out. */
#define KERNEL_SA_RESTORER 0x04000000U
#define KERNEL_SS_AUTODISARM 0x80000000U

/* As rt_sigaction takes it. */
struct signal_action {
    uintptr_t handler;
    uint64_t flags;
    uintptr_t restorer;
    uint64_t mask;
};

/* A signal that the kernel has delivered to the engine, and the engine not yet to the program. */
struct arrival {
    siginfo_t info;
    struct signal_action action;
    bool is_fault;           /* can be neither blocked nor ignored */
    bool must_be_sent_again; /* by now it is blocked, or has no handler */
    uint64_t error_code, trap_number, fault_address;
};

/* How the kernel describes the vector state in a signal frame: its struct _fpx_sw_bytes. */
struct vector_state_layout {
    uint32_t magic, extended_size;
    uint64_t features;
    uint32_t size, padding[7];
};

/* The kernel holds the program's signal mask, except for SIGSEGV, which the engine cannot do without, and except while
 * arrivals wait, when it blocks the rest. */
struct thread_signals {
    struct arrival arrivals[MOST_ARRIVALS];
    volatile unsigned arrival_count;
    uint64_t interrupted_mask; /* the program's, while arrivals wait */

    bool is_segv_blocked;
    bool has_held_segv; /* sent by kill while blocked */
    siginfo_t held_segv;

    bool has_temporary_mask; /* in sigsuspend and its kin */
    uint64_t temporary_mask;

    stack_t alternate_stack;
    struct vector_state_layout vector_layout;
};
