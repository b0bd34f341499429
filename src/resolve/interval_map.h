/* A map from ranges of addresses to values. Where ranges overlap, the one that starts later wins, and then the greater
 * value: so a nested scope wins over the one around it. All zeros is an empty map. */
#pragma once

#include <stdint.h>

#include "base/array.h"

#define NO_INTERVAL UINT32_MAX

struct interval {
    uint64_t start;
    uint64_t end;
    uint32_t value;
};

/* The value from `start` up to the next step. */
struct interval_step {
    uint64_t start;
    uint32_t value;
};

struct interval_map {
    ARRAY(struct interval) intervals;
    ARRAY(struct interval_step) steps;
    size_t last_step; /* where the last look-up ended, which is most often where the next one does */
};

void interval_map_add(struct interval_map *map, uint64_t start, uint64_t end, uint32_t value);

/* Makes what was added so far visible to interval_map_get. */
void interval_map_build(struct interval_map *map);

/* The address's value, or NO_INTERVAL. */
uint32_t interval_map_get(struct interval_map *map, uint64_t address);

void interval_map_deinit(struct interval_map *map);
