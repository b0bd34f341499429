/* Waiting for a child of a test program. */
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

/* Its exit status, or minus the signal that killed it. */
static inline int ending_of(pid_t pid) {
    int status;
    CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
