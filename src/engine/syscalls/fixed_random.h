/* The random bytes of a repeatable run. Each thread has a stream of its own, seeded from that of the thread that made
 * it, so the bytes differ between threads and processes, and do not depend on how they are scheduled. */
#pragma once

#include "engine/thread.h"

uint64_t fixed_random_next(struct thread *thread);
void fixed_random_fill(struct thread *thread, void *buffer, size_t size);
