/* The caches' slow paths. Translated code handles hits itself, and calls these with no register saved. */
#pragma once

#include "engine/simulate/state.h"

#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

/* An access in one word, for code to push: its size, whether it writes, and the first of its two miss counters, which
 * is 0 if misses are not counted. */
enum { ACCESS_SIZE_MASK = 127, ACCESS_WRITES = 128, ACCESS_COUNTER_SHIFT = 8 };

static inline uint32_t access_word(unsigned size, bool is_write, uint32_t counter) {
    return (size - 1) | (is_write ? ACCESS_WRITES : 0) | counter << ACCESS_COUNTER_SHIFT;
}

/* Returns whether D1 missed. */
bool caches_access(uintptr_t address, uint32_t access);
KEEPS_REGISTERS void caches_access_two_lines(uintptr_t address, uint32_t access);

/* The rest of an access that D1 has missed and taken in. */
KEEPS_REGISTERS void caches_miss(uintptr_t address, uint32_t access);

/* An instruction's fetch. The second line is 0 unless it lies across two. */
KEEPS_REGISTERS void caches_fetch(uintptr_t address, uint32_t access, uint32_t line, uint32_t second_line,
                                  int64_t time);
