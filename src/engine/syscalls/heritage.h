/* Takes a thread's heritage across exec, in a pipe, since ulimit -f may forbid even a memory file. */
#pragma once

#include "engine/thread.h"

/* Returns a descriptor that survives exec, or -1 if there is nothing to hand on. */
int heritage_write(struct thread *thread);

/* Closes the file. */
void heritage_read(struct thread *thread, int file);
