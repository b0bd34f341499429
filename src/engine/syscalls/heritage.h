/* Takes a thread's heritage across exec, in a pipe, since ulimit -f may forbid even a memory file. */
#pragma once

#include "engine/thread.h"

/* Gives a descriptor that survives exec, or -1 if there is nothing to hand on. Returns 0 or -errno; the caller closes
 * the descriptor either way. */
long heritage_write(struct thread *thread, int *file);

/* Closes the file. */
void heritage_read(struct thread *thread, int file);
