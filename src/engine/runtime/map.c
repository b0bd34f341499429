#include "engine/runtime/map.h"

#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"

#include <sys/mman.h>

struct __attribute__((packed)) map_entry {
    uint64_t key;
    uint32_t value;
};

/* Most keys are code addresses, looked up in runs, so neighbours share cache lines. */
static uint32_t hash(uint64_t key) {
    return (uint32_t)(((key >> 7) * UINT64_C(0x9e3779b97f4a7c15)) >> 32) + (uint32_t)((key & 127) >> 3);
}

static struct map_entry *find(const struct map *map, uint64_t key) {
    for (uint32_t index = hash(key);; index++) {
        struct map_entry *entry = &map->entries[index & (map->size - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

static void grow(struct map *map) {
    struct map old = *map;
    map->size = old.size ? 4 * old.size : 1024;
    map->entries = memory_reserve(map->size * sizeof *map->entries, PROT_READ | PROT_WRITE);
    LINUX(SYS_madvise, map->entries, map->size * sizeof *map->entries, MADV_HUGEPAGE);
    if (!old.size)
        return;
    for (uint32_t index = 0; index < old.size; index++)
        if (old.entries[index].value)
            *find(map, old.entries[index].key) = old.entries[index];
    memory_release(old.entries, old.size * sizeof *old.entries);
}

uint32_t map_get(const struct map *map, uint64_t key) {
    return map->size ? find(map, key)->value : 0;
}

void map_set(struct map *map, uint64_t key, uint32_t value) {
    if (map->count >= map->size / 2)
        grow(map);
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}
