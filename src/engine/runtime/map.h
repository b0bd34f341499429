/* A hash map from 64-bit keys to nonzero 32-bit values. A zeroed map is empty. */
#pragma once

#include <stdint.h>

struct map {
    struct map_entry *entries;
    uint32_t count, size;
};

/* Returns 0 for a key that is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_set(struct map *map, uint64_t key, uint32_t value);
