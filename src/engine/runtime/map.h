/* A hash map from 64-bit keys to nonzero 32-bit values. A zeroed map is empty. */
#pragma once

#include <stdint.h>

struct map {
    struct map_entry *entries;
    uint32_t count, size;
};

/* One key from two. Different pairs give the same one too rarely to matter. */
static inline uint64_t map_mix(uint64_t first, uint64_t second) {
    first *= UINT64_C(0x9e3779b97f4a7c15);
    return (first ^ first >> 29) * UINT64_C(0xbf58476d1ce4e5b9) + second;
}

/* Returns 0 for a key that is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_set(struct map *map, uint64_t key, uint32_t value);
