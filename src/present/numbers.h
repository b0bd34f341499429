/* Numbers for people, the same in every locale. ABSENT shows as "-". The caller frees each result. */
#pragma once

#include "profile/profile.h"

/* "1,234,567" */
char *format_count(int64_t count);

/* A count, a fraction of one, or seconds, as the event's unit and scale ask. */
char *format_cost(const struct profile *profile, event_id event, int64_t cost);

/* "1,234.567 s" */
char *format_seconds(int64_t nanoseconds);

/* A cost for each of so many calls, such as "12.3 us" or "0.250". */
char *format_cost_per_call(const struct profile *profile, event_id event, int64_t cost, int64_t calls);

/* "4.0 KiB" */
char *format_bytes(int64_t bytes);

/* "12.3%" */
char *format_percent(int64_t cost, int64_t total);

/* Up to ten marks. */
char *format_bar(int64_t cost, int64_t total);
