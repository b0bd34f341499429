/* The program's seccomp filters bind the program, and not the engine.
 *
 * The kernel gets each filter behind a rule that allows calls with the engine's mark. The engine keeps a copy as well,
 * to judge the calls that it emulates or makes in another form. */
#pragma once

#include "engine/thread.h"

#include <linux/filter.h>

/* All the filters of a thread, each after an entry whose k is its length. They never change. */
struct filters {
    size_t size; /* of the whole structure */
    struct sock_filter rules[];
};

/* NULL if there are none. */
const struct filters *seccomp_filters(const struct thread *thread);

/* Whether the thread's call is forbidden. If so, seccomp_refuse takes the place of its handler. */
bool seccomp_forbids(const struct thread *thread, const uint64_t arguments[6]);
long seccomp_refuse(struct thread *thread, const uint64_t arguments[6]);

/* prctl(PR_SET_SECCOMP). */
long seccomp_set_mode(struct thread *thread, const uint64_t arguments[6]);
