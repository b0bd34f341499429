/* A hash map from any 64-bit key to a 32-bit value, usually an index into an array. All zeros is an empty map. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/cleanup.h"

/* Stands for a missing key, so it cannot be a value. */
#define MAP_MISSING UINT32_MAX
#define CLEANUP_MAP CLEANUP(map_deinit)

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity; /* zero or a power of two */
};

void map_deinit(struct map *map);

/* The key's value, or MAP_MISSING. */
uint32_t map_get(const struct map *map, uint64_t key);

void map_set(struct map *map, uint64_t key, uint32_t value);

/* The key's value. A missing key is first given `value`. */
uint32_t map_get_or_set(struct map *map, uint64_t key, uint32_t value);

static inline uint64_t map_pair_key(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

/* Spreads every bit of a key over the whole word, by folding a wide product. */
static inline uint64_t hash_mix(uint64_t key) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    unsigned __int128 product = (unsigned __int128)key * golden_ratio;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
