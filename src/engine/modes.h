/* Code is translated once for each mode that it runs in, so that code which counts nothing pays nothing for it.
 *
 * A mode is a thread's switches, whether a chosen function is open, and the function's context. A call into a chosen
 * function simply leads to code of another mode, and its return leads back. */
#pragma once

#include "engine/shared.h"

#include <stdbool.h>

typedef uint32_t run_mode;

enum { MODE_SWITCHES = ENGINE_INSTRUMENTS | ENGINE_COLLECTS, MODE_IN_CHOSEN = 4, MODE_COUNT = 8 };

static inline uint32_t mode_context(run_mode mode) {
    return mode / MODE_COUNT;
}

static inline bool mode_counts(run_mode mode) {
    return (mode & ENGINE_INSTRUMENTS) && !(mode & ENGINE_COLLECTS) != !(mode & MODE_IN_CHOSEN);
}
