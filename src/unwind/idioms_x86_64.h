/* Sequences of machine code that matter to unwinding. Each function looks at one offset in a stretch of code. */
#pragma once

#include "resolve/elf_file.h"
#include "unwind/rule.h"

/* Whether a call may end at `offset`: code cannot be decoded backwards for sure. A direct one has a displacement. */
enum call_kind call_ending_at(struct span code, size_t offset, int32_t *displacement);

/* The code that a signal handler returns to. */
bool is_in_signal_return(struct span code, size_t offset);

/* The code that the function given to makecontext returns to. */
bool is_context_start(struct span code, size_t offset);

/* The code that a new thread's function returns to in musl's clone, which has no CFI. */
bool is_musl_thread_start(struct span code, size_t offset);

/* The few instructions after a clone system call, which both threads run and no CFI covers. */
bool is_just_after_clone(struct span code, size_t offset);
