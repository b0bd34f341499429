/* Rewrites the samples of OpenMP programs before they are written. A worker's stack is joined under the call that
 * opened its region, the runtime's frames become one that says what it is doing, and each sample gets its region and
 * its kind of time. Threads that are in no team are left as they are. */
#pragma once

#include "collect/sample/stack_namer.h"

struct joiner;
struct joiner *joiner_create(struct profile *profile, run_id run, struct stack_namer *namer);
/* Accepts NULL. */
void joiner_destroy(struct joiner *joiner);

/* The creator is a tid, or 0 if it is not known. */
void joiner_note_thread(struct joiner *joiner, thread_id thread, pid_t creator);

/* Replaces the profile's samples from `first` on. */
void joiner_join(struct joiner *joiner, size_t first);
