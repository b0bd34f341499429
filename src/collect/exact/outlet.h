/* Where a run's counts go when there is to be no .tacho file. The outlet is handed each process's counts in excerpts,
 * at every dump and at the end, and the run then forgets them. It is called from one thread at a time. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "profile/profile.h"

enum excerpt_kind {
    EXCERPT_DUMP,
    EXCERPT_DRAFT, /* what has come since the last dump; the next excerpts take its place */
    EXCERPT_LAST,
    EXCERPT_BEFORE_EXEC, /* the last of a program that has put another in its place */
};

enum dump_cause { DUMP_BY_PROGRAM, DUMP_BY_FUNCTION, DUMP_BY_CONTROL, DUMP_BY_BLOCKS };

struct excerpt {
    enum excerpt_kind kind;
    enum dump_cause cause;
    const char *label;
    pid_t tid; /* of the one thread that is dumped, or 0 */
    pid_t pid, parent_pid;
    const char *command;
};

struct outlet {
    const char *name;     /* of the tool that it stands for */
    bool is_by_thread;    /* an excerpt comes in a piece for each thread, and not in one */
    uint64_t dump_blocks; /* dump a process whenever it has executed so many more blocks; or 0 */

    /* The command has its pid, and has not begun. */
    struct error *(*prepare)(struct outlet *outlet, pid_t pid);
    /* Returns whether it wants the pieces, which `close` then follows. */
    bool (*open)(struct outlet *outlet, const struct excerpt *excerpt);
    /* Threads count from 1, and 0 is all. The outlet may change the costs. */
    void (*take)(struct outlet *outlet, const struct excerpt *excerpt, uint32_t thread, struct profile *piece);
    void (*close)(struct outlet *outlet, const struct excerpt *excerpt);
};
