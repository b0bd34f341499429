/* The command or the processes that a recording is about: whether they can be had, and what they are called. */
#pragma once

#include "collect/sample/record.h"

struct launch {
    const char *path;
    char *const *arguments;
    const struct call_counter *counter; /* or NULL */
    int failure_pipe[2];                /* carries the errno of a failed exec */
};

/* For child_init. */
void launch_command(void *launch);

/* Waits for the released child's exec. On failure, sets tacho's exit status. */
MUST_CHECK struct error *launch_confirm(struct launch *launch, int *error_status);

MUST_CHECK struct error *check_attachable(pid_t pid);

/* Blocks the signals that end an attachment, and SIGCHLD, and gives a descriptor for them. */
MUST_CHECK struct error *watch_attachment_signals(int *fd);
