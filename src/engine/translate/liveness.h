/* Looks ahead to see whether the program can tell that instrumentation has changed the flags. In doubt, it can. */
#pragma once

#include "engine/cache/regions.h"

/* For code in the region, which is as far as it looks. If the code is a function that returns with the flags
 * untouched, the answer is live_on_return. */
bool flags_are_live(const struct region *region, uintptr_t address, bool live_on_return);

/* The same for some of the flags, looking down both ways of each branch. It takes longer. */
bool some_flags_are_live(const struct region *region, uintptr_t address, unsigned flags);
