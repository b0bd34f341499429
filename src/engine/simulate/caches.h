/* The caches' slow paths. Translated code handles hits itself. */
#pragma once

#include "engine/simulate/state.h"

/* An access in one word, for code to push: its size, whether it writes, and the first of its two miss counters, which
 * is 0 if misses are not counted. */
enum { ACCESS_SIZE_MASK = 127, ACCESS_WRITES = 128, ACCESS_COUNTER_SHIFT = 8 };

static inline uint32_t access_word(unsigned size, bool is_write, uint32_t counter) {
    return (size - 1) | (is_write ? ACCESS_WRITES : 0) | counter << ACCESS_COUNTER_SHIFT;
}

/* Each call may use its time and the one before, one for each line. */
enum { TICKS_PER_CALL = 2 };

/* Returns whether D1 missed. */
typedef bool access_function(uintptr_t address, int64_t time, uint32_t access);
access_function caches_access;

/* The same, compiled for D1's geometry if that is a usual one. */
access_function *caches_fastest_access(void);

/* An instruction's fetch, with the numbers of its lines. The second is 0 unless it lies across two. */
void caches_fetch(uintptr_t address, int64_t time, uint32_t access, uint32_t line, uint32_t second_line);
