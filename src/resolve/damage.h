/* What was wrong with one binary's debug info: a count of faults, and the first of them in words. */
#pragma once

#include <stddef.h>

struct damage {
    size_t count;
    char *first; /* owned; NULL while the count is 0 */
};

__attribute__((format(printf, 2, 3))) void damage_note(struct damage *damage, const char *format, ...);
