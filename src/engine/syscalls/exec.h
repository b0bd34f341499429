/* exec starts a new engine, with the program's arguments and environment, and one more entry that tells it the rest. */
#pragma once

#include "engine/loader/executable.h"

/* Returns only on failure, with a negative errno or SYSCALL_POSTPONED. The path is the one that was asked for. */
long exec_translated(const struct executable *executable, const char *path, char *const *arguments,
                     char *const *environment);
