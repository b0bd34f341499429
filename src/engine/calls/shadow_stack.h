/* Each thread's open calls. Translated code pushes and pops frames itself; these functions handle what is left:
 * signals, longjmp, exceptions, and returns that do not match.
 *
 * One invariant gives every figure its meaning: the function that holds the pc is open. So self cost never passes
 * inclusive cost. Functions that can make an edge need the engine lock. */
#pragma once

#include "engine/calls/edges.h"
#include "engine/thread.h"

/* The stack grows down, so that a real call can push the continuation and a real ret can take it. */
struct frame {
    uintptr_t stack_pointer; /* the program's, on entry to the callee */
    uintptr_t continuation;
};

/* Opens the function at the thread's pc as the root of an empty stack. */
void shadow_stack_begin(struct thread *thread);

/* Gives a child the calls that are open in its parent, if they fit. */
bool shadow_stack_copy(struct thread *child, const struct thread *parent);

/* Opens copies of frames, on an empty stack. */
bool shadow_stack_has_room(const struct thread *thread, size_t depth);
void shadow_stack_load(struct thread *thread, const struct frame *frames, size_t depth);

/* Opens the thread's frames again, in new counters. */
void shadow_stack_reopen(struct thread *thread);

void shadow_stack_close_all(struct thread *thread);
void shadow_stack_close_through(struct thread *thread, const struct frame *last);

/* The newest frame that the thread's stack pointer has not left behind. */
const struct frame *shadow_stack_newest_kept(const struct thread *thread);

bool shadow_stack_is_open(struct thread *thread, const struct place *function);
/* The part of the thread's mode that is not its switches. */
run_mode shadow_stack_mode(const struct thread *thread);

/* Keeps the next return from entering code that was made for other switches than the thread now has. */
void shadow_stack_follow_switches(struct thread *thread);

/* The thread has come to its pc and stack pointer by no ordinary call or return: closes the frames that it has left,
 * and opens the function that it is in. The site is the instruction that jumped, or NULL if unknown. */
void shadow_stack_land(struct thread *thread, const struct code_id *site);

/* Counts a call or a jump from the site to the thread's pc, and opens the function there. */
void shadow_stack_call(struct thread *thread, struct code_id site, bool has_return_address);

/* Counts the call that starts a coroutine. It has no cost, since its caller is not open while the coroutine runs. */
void shadow_stack_count_start(struct thread *thread, struct code_id site, const struct place *target);

/* Like shadow_stack_land, for a jump that may also have changed stacks. */
void shadow_stack_jump(struct thread *thread, const struct code_id *site);

/* The same after a ret, whose frame translated code has taken off the stack but not closed. */
void shadow_stack_return(struct thread *thread);

/* Opens the handler at the thread's pc, called from the interrupted instruction. */
void shadow_stack_enter_handler(struct thread *thread, uintptr_t interrupted_pc);

/* Takes back the call that a block has counted, if the thread stopped before making it. */
void shadow_stack_uncount(struct thread *thread, const struct edge *edge);

/* Closes the handler whose signal frame is at this address, and lands at the context that the thread has restored. */
void shadow_stack_leave_handler(struct thread *thread, uintptr_t signal_frame);

/* If the top frame is the lazy resolver's, closes it and returns the site that waits for it. Otherwise 0. */
uint32_t shadow_stack_leave_resolver(struct thread *thread);

/* For the fault handler: if the address is in the guard, lends the thread some room and returns true. */
bool shadow_stack_absorb_overflow(struct thread *thread, const void *fault_address);

/* Makes room after an overflow by closing every call but the first. */
void shadow_stack_collapse(struct thread *thread);
