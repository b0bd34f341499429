/* Where and how a recorded program waited. Times are in nanoseconds.
 *
 * Many programs keep threads that wait all their lives, so a sum over threads says little. A thread is idle if it did
 * next to none of the work that another in its process did, and sites are ranked by the most that any one thread waited
 * there. */
#pragma once

#include "analyse/sampling.h"

#define CLEANUP_WAITS CLEANUP(waits_deinit)

struct wait_row {
    location_id site;   /* in the function that asked to wait; 0 for the run queue, which none asks for */
    function_id callee; /* the runtime's function that it called, or 0 */
    uint32_t state;
    bool idle; /* the threads that waited here */
    uint32_t threads;
    int64_t time;
    int64_t longest; /* one thread's part of that */
};

struct waits {
    ARRAY(struct wait_row) rows; /* those of working threads first, then the longest first */
    int64_t by_state[STATE_OTHER_WAIT + 1];
    int64_t cpu;     /* of all threads */
    int64_t elapsed; /* the wall time of the thread that has the most */
};

/* `chosen` is by function, and keeps the waits whose site or innermost frame is in one. NULL keeps all. */
void waits_init(struct waits *waits, const struct profile *profile, const struct sampling *sampling,
                const bool *chosen);
void waits_deinit(struct waits *waits);

/* Whether no thread at all can have been running for most of the time. */
static inline bool mostly_waited(const struct waits *waits) {
    return waits->rows.count && waits->cpu < waits->elapsed / 2;
}

/* "sleep", "I/O" */
const char *wait_kind_name(uint32_t state);
