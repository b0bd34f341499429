#include "base/map.h"

#include <assert.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 16 };

struct __attribute__((packed, aligned(4))) map_slot {
    uint64_t key;
    uint32_t value_plus_one; /* zero in an empty slot, so that a new table needs no filling */
};

void map_deinit(struct map *map) {
    free(map->slots);
    *map = (struct map){0};
}

static struct map_slot *find_slot(const struct map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t index = hash_mix(key) & mask;
    while (map->slots[index].value_plus_one && map->slots[index].key != key)
        index = (index + 1) & mask;
    return &map->slots[index];
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    map->slots = must_calloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value_plus_one)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

static struct map_slot *claim_slot(struct map *map, uint64_t key, uint32_t value) {
    assert(value != MAP_MISSING);
    if (3 * map->count >= 2 * map->capacity)
        grow(map);
    struct map_slot *slot = find_slot(map, key);
    if (!slot->value_plus_one) {
        *slot = (struct map_slot){key, value + 1};
        map->count++;
    }
    return slot;
}

uint32_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? find_slot(map, key)->value_plus_one - 1 : MAP_MISSING;
}

void map_set(struct map *map, uint64_t key, uint32_t value) {
    claim_slot(map, key, value)->value_plus_one = value + 1;
}

uint32_t map_get_or_set(struct map *map, uint64_t key, uint32_t value) {
    return claim_slot(map, key, value)->value_plus_one - 1;
}
