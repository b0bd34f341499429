/* Executing the command of a recording, and saying why if that fails. */
#pragma once

#include "base/error.h"

struct call_counter;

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
