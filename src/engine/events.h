/* What can be counted, as engine and supervisor both know it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each last-level miss is three after its first-level miss. */
enum engine_event {
    ENGINE_IR,
    ENGINE_DR,
    ENGINE_DW,
    ENGINE_I1MR,
    ENGINE_D1MR,
    ENGINE_D1MW,
    ENGINE_ILMR,
    ENGINE_DLMR,
    ENGINE_DLMW,
    ENGINE_BC,
    ENGINE_BCM,
    ENGINE_BI,
    ENGINE_BIM,
    ENGINE_GE,
    ENGINE_SYSTEM_CALL_COUNT,
    ENGINE_SYSTEM_CALL_TIME, /* nanoseconds of wall time */
    ENGINE_EVENTS
};

/* Sets of events, which are on or off together. Ir is always on. */
enum {
    ENGINE_CACHE_EVENTS = (1 << ENGINE_BC) - (1 << ENGINE_DR),
    ENGINE_BRANCH_EVENTS = (1 << ENGINE_GE) - (1 << ENGINE_BC),
    ENGINE_BUS_EVENTS = 1 << ENGINE_GE,
    ENGINE_SYSTEM_CALL_EVENTS = (1 << ENGINE_EVENTS) - (1 << ENGINE_SYSTEM_CALL_COUNT),
};

/* What an instruction does each time, as far as its events are on. Some traits bring miss counters, which follow one
 * another in this order. */
enum {
    ENGINE_FETCHES = 1, /* a line that may be absent; I1mr and ILmr */
    ENGINE_READS = 2,   /* D1mr and DLmr */
    ENGINE_READS_AGAIN = 4,
    ENGINE_WRITES = 8,            /* D1mw and DLmw */
    ENGINE_BRANCHES = 16,         /* Bcm */
    ENGINE_JUMPS_INDIRECTLY = 32, /* Bim */
    ENGINE_LOCKS = 64,
};

/* How many of an event one execution stands for, misses apart. */
static inline int engine_trait_weight(unsigned traits, enum engine_event event) {
    switch (event) {
    case ENGINE_DR:
        return !!(traits & ENGINE_READS) + !!(traits & ENGINE_READS_AGAIN);
    case ENGINE_DW:
        return !!(traits & ENGINE_WRITES);
    case ENGINE_BC:
        return !!(traits & ENGINE_BRANCHES);
    case ENGINE_BI:
        return !!(traits & ENGINE_JUMPS_INDIRECTLY);
    case ENGINE_GE:
        return !!(traits & ENGINE_LOCKS);
    default:
        return 0;
    }
}

enum engine_cache { ENGINE_I1, ENGINE_D1, ENGINE_LL, ENGINE_CACHES };

/* The line is a power of two. So is the number of sets, except in LL. */
struct engine_geometry {
    uint32_t sets, ways, line;
};

enum { ENGINE_LEAST_LINE = 16, ENGINE_MOST_LINE = 4096, ENGINE_MOST_WAYS = 1024 };
enum { ENGINE_MOST_L1_BYTES = 16 << 20, ENGINE_MOST_LL_LINES = 1 << 26 };
