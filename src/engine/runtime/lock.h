/* One lock guards translation, the tables and the channel. Translated code and plain system calls never take it. */
#pragma once

void engine_lock(void);
void engine_unlock(void);

/* In a forked child, whose parent held the lock: makes the child its holder. */
void engine_lock_survive_fork(void);
