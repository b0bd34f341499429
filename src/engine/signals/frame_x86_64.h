/* Signal frames, laid out as the kernel's are. */
#pragma once

#include "engine/thread.h"

/* The kernel's ucontext, which is the start of the C library's. */
struct kernel_context {
    uint64_t flags;
    uintptr_t link;
    stack_t alternate_stack;
    mcontext_t machine;
    uint64_t mask;
};

/* Copies the registers, apart from rip, from a signal context into the thread's. */
void frame_read_registers(struct context *context, const mcontext_t *machine);

/* Learns from a real frame how this thread's vector state is saved. */
void frame_learn_vector_layout(struct thread *thread, const mcontext_t *machine);

/* Saves the thread on its stack and points it at the handler. Returns false if the stack cannot be written. */
bool frame_push(struct thread *thread, const struct arrival *arrival, uint64_t mask);
