/* The open calls of stacks that no thread is running on, as coroutines and goroutines leave them. Any thread may take
 * one up again. The caller holds the engine lock. */
#pragma once

#include "engine/calls/shadow_stack.h"

/* A stack is resumed in one of its newest frames. Later ones belong to the code that switched. */
enum { RESUMABLE_FRAMES = 16 };

/* Code that pushes an address and returns to it stays this close to its frame. No two stacks are as close. */
enum { NEARBY = 1024 };

struct parked_stack {
    uintptr_t origin; /* the stack pointer at which it began */
    uint32_t depth, capacity;
    struct frame *frames; /* newest first, down to the root */
};

/* A thread may sleep with the frames of a stack that it has left, while another resumes that stack or reuses its
 * memory. So each claims the origin that it takes up, and only the last claim holds. */
void parking_claim(struct thread *thread, uintptr_t origin);
bool parking_claim_holds(const struct thread *thread);

/* Copies the frames, in place of those of any earlier stack with this origin. */
void parking_add(uintptr_t origin, const struct frame *frames, size_t depth);

/* The stack that was last parked with a resumable frame at this stack pointer, or NULL. It may have been taken up, or
 * replaced, since. Setting its depth to 0 takes it. */
struct parked_stack *parking_find(uintptr_t stack_pointer);

/* The nearest stack whose newest frame lies a little above this stack pointer, or NULL. */
struct parked_stack *parking_find_above(uintptr_t stack_pointer);

/* Every stack in turn, with a depth of 0 if it has been taken; NULL after the last. */
struct parked_stack *parking_at(uint32_t number);
