/* The process that a collector starts. It waits at a gate, so that its pid is known before anything has run.
 *
 * From the fork on, signals that are meant for the command but sent to tacho are passed on, and tacho outlives them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "collect/usage.h"
#include "collect/witness.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

#define CLEANUP_CHILD CLEANUP(child_deinit)

struct child {
    pid_t pid;
    int gate;
    int signals; /* readable when child_attend has work */
    struct witness witness;
    struct usage_meter *meter; /* runs from the release to the end */
    bool is_traced;            /* so that the tracer does the waiting */
    int stop_signal;           /* one that tacho has been sent, and will obey once the child has stopped */
    bool is_stopped;
    bool has_ended;
    int status; /* as waitpid gives it */
};

/* Searches PATH as a shell does. With no executable of that name, any file of that name will do, for its error. */
MUST_CHECK struct error *find_command(const char *name, char **path);

/* tacho needs descriptors for each process or thread, and memory files larger than any that it writes to disk. */
void raise_own_limits(void);

/* Refuses a limit under which tacho would run out of memory with the smallest program. */
MUST_CHECK struct error *fit_memory_limit(void);

/* Once it is released, the child calls `start`, which does not return, with tacho's original signal state. */
MUST_CHECK struct error *child_init(struct child *child, void (*start)(void *), void *argument);

/* Kills a child that is still there. */
void child_deinit(struct child *child);

void child_release(struct child *child);
void child_kill(struct child *child);

/* Passes signals on, and notices the child's end. Never blocks. */
void child_attend(struct child *child);

/* For a tracer that has seen the child stop while there is a stop_signal, or end. */
void child_follow_stop(struct child *child);
void child_reap(struct child *child);

/* Notes in the run how the child ended. */
void child_record_ending(const struct child *child, struct profile *profile, run_id run);

/* Ends tacho as the child ended. */
_Noreturn void exit_like(int status);
