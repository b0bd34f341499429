/* The engine's reservations count against RLIMIT_AS and RLIMIT_DATA. A limit that the program sets for itself is raised
 * by their size, so that it gets the room that it asked for, and reads back what it set. */
#pragma once

#include <stdint.h>

/* The lower of the two soft limits. */
uint64_t memory_limits_lowest(void);

/* Gives the kernel the program's own values, for the next image to inherit. */
void memory_limits_hand_over(void);

/* After a failed exec: raises them again, as far as the hard limits allow. */
void memory_limits_take_back(void);
