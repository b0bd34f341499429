/* The process that a collector starts. It waits at a gate, so that its pid is known before anything has run.
 *
 * From the fork on, signals that are meant for the command but sent to tacho are passed on, and tacho outlives them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

#define CLEANUP_CHILD CLEANUP(child_deinit)

struct child {
    pid_t pid;
    int gate;
    int signals; /* readable when child_attend has work */
    bool has_ended;
    int status; /* as waitpid gives it */
};

/* Searches PATH as a shell does. With no executable of that name, any file of that name will do, for its error. */
MUST_CHECK struct error *find_command(const char *name, char **path);

/* Once it is released, the child calls `start`, which does not return, with tacho's original signal state. */
MUST_CHECK struct error *child_init(struct child *child, void (*start)(void *), void *argument);

/* Kills a child that is still there. */
void child_deinit(struct child *child);

void child_release(struct child *child);
void child_kill(struct child *child);

/* Passes signals on, and notices the child's end. Never blocks. */
void child_attend(struct child *child);

/* Ends tacho as the child ended. */
_Noreturn void exit_like(int status);
