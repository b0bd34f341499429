/* One lock guards translation, the tables and the channel. Translated code and plain system calls never take it. */
#pragma once

void engine_lock(void);
void engine_unlock(void);
