/* The engine's reservations count against RLIMIT_AS and RLIMIT_DATA. A limit that the program sets for itself is raised
 * by their size, so that it gets the room that it asked for, and reads back what it set. */
#pragma once

#include "engine/thread.h"

/* The lower of the two soft limits. */
uint64_t memory_limits_lowest(void);

bool memory_limits_are_set(void);

/* Gives the kernel the program's own values, for the next image to inherit. */
enum hand_over { HAND_OVER_SOFT, HAND_OVER_ALL };
void memory_limits_hand_over(const struct memory_limit *limits, enum hand_over extent);

/* After a failed exec: raises them again, as far as the hard limits allow. */
void memory_limits_take_back(void);
