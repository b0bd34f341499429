/* The machine state of one of the program's threads, and the switches between the code cache and the engine's C.
 *
 * In the cache, gs points at the context, r11 is the thread's running instruction total (or its caches' clock) and r10
 * is scratch. The program's own r10 and r11 are always in the context. The engine is built without vector registers, so
 * the program's stay in place. */
#pragma once

#define CONTEXT_RFLAGS 128
#define CONTEXT_TOTAL 136
#define CONTEXT_SCRATCH 144
#define CONTEXT_RESUME 152
#define CONTEXT_ENGINE_STACK 160
#define CONTEXT_INTERRUPTED 168

/* What program_syscall returns when a signal must be handled first, and the call made again. No errno is as large. */
#define SYSCALL_POSTPONED (-4095)

/* In the sixth argument, lets one of the engine's own system calls past the program's seccomp filters. */
#define ENGINE_CALL_MARK 0x7ac407ac00000000

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

enum reg { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, REGISTER_COUNT };

struct context {
    uint64_t registers[REGISTER_COUNT];
    uint64_t rflags;
    int64_t total;    /* r11, while the engine runs or the program's r11 is loaded */
    uint64_t scratch; /* r10, while the engine runs */
    uintptr_t resume; /* where to enter the cache */
    uintptr_t engine_stack;
    volatile uint32_t interrupted; /* something must be done at the next instruction boundary */
    uint32_t exit;                 /* why the cache was left */
    struct frame *shadow_top;
    uint64_t saved_flags;      /* as lahf and seto leave them in ax */
    uint64_t spill;            /* a register that a sequence has borrowed */
    uint64_t fs_base, gs_base; /* the program's */
    struct thread *thread;
};

_Static_assert(offsetof(struct context, rflags) == CONTEXT_RFLAGS, "assembly offset");
_Static_assert(offsetof(struct context, total) == CONTEXT_TOTAL, "assembly offset");
_Static_assert(offsetof(struct context, scratch) == CONTEXT_SCRATCH, "assembly offset");
_Static_assert(offsetof(struct context, resume) == CONTEXT_RESUME, "assembly offset");
_Static_assert(offsetof(struct context, engine_stack) == CONTEXT_ENGINE_STACK, "assembly offset");
_Static_assert(offsetof(struct context, interrupted) == CONTEXT_INTERRUPTED, "assembly offset");

enum {
    RFLAGS_DIRECTION = 1 << 10,
    RFLAGS_OVERFLOW = 1 << 11,
    RFLAGS_ALIGNMENT_CHECK = 1 << 18,
    RFLAGS_LOW_STATUS = 0xd5, /* SF, ZF, AF, PF and CF */
    RFLAGS_INITIAL = 0x202,
    /* Those that a program may set by returning from a handler. */
    RFLAGS_RESTORED = RFLAGS_LOW_STATUS | RFLAGS_OVERFLOW | RFLAGS_DIRECTION | RFLAGS_ALIGNMENT_CHECK,
};

/* Saves the registers, calls dispatch on the engine stack, and enters the cache again. */
void leave_cache(void);

/* The same, when the context already holds the registers. */
_Noreturn void run_from_context(void);

/* Makes a system call for the program, unless a signal has arrived. The labels tell a signal handler whether the call
 * has still to be made: it has if the thread is between them, since the kernel too restarts a call by stepping back. */
long program_syscall(long number, const uint64_t arguments[6]);
extern const char program_syscall_window[], program_syscall_done[], program_syscall_postpone[];

/* The same, whatever has arrived. */
long program_syscall_now(long number, const uint64_t arguments[6]);
extern const char program_syscall_now_done[];

/* clone or clone3. A child that shares memory must be given an engine stack, on which it calls thread_begin. */
long clone_into_engine(long number, const uint64_t arguments[6], struct thread *child);

/* Sets the flag and ends the thread, without touching its stack in between. */
_Noreturn void release_and_exit(uint32_t *is_free, int status);

struct vector_registers {
    union vector {
        int8_t bytes[64];
        int32_t dwords[16];
        int64_t qwords[8];
    } vectors[32];
    uint16_t masks[8];
};

void store_avx_registers(struct vector_registers *registers);
void store_avx512_registers(struct vector_registers *registers);

void enter_signal_handler(void);
void return_from_signal(void);

/* Accesses that may fault. They return 0 or -EFAULT: the fault handler resumes any pc in the range at its end. */
int guarded_copy(void *to, const void *from, size_t size);
int guarded_xsave(void *area, uint64_t features);
int guarded_xrstor(const void *area, uint64_t features);
int guarded_fxrstor(const void *area);
extern const char guarded_start[], guarded_fault[];

#endif
