/* Preparing to record processes that are running already. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

MUST_CHECK struct error *check_attachable(pid_t pid);

/* Blocks the signals that end an attachment, and SIGCHLD, and gives a descriptor for them. */
MUST_CHECK struct error *watch_attachment_signals(int *fd);
