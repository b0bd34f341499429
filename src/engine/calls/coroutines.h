/* Tells a jump to another stack from one that only abandons frames, and gives the thread that stack's open calls.
 *
 * So a coroutine's calls cost only what is done on its own stack. The caller holds the engine lock. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/thread.h"

/* The thread has come to the target by a return that did not match, or by a jump after a load of its stack pointer. */
void coroutines_follow(struct thread *thread, struct code_id site, const struct place *target);
