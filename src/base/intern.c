#include "base/intern.h"

#include <string.h>

#include "base/memory.h"

void interner_deinit(struct interner *interner) {
    array_for_each (entry, &interner->entries)
        free(entry->bytes);
    array_deinit(&interner->entries);
    map_deinit(&interner->ids_by_hash);
}

static uint64_t hash_bytes(const char *bytes, size_t length) {
    uint64_t hash = hash_mix(length);
    uint64_t word;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash ^ word);
    }
    word = 0;
    memcpy(&word, bytes, length);
    return hash_mix(hash ^ word);
}

uint32_t interner_add(struct interner *interner, const void *bytes, size_t length) {
    uint32_t fresh = interner->entries.count;
    /* Different strings with one hash take the next free key. */
    for (uint64_t key = hash_bytes(bytes, length);; key++) {
        uint32_t id = map_get_or_set(&interner->ids_by_hash, key, fresh);
        if (id == fresh)
            break;
        const struct interned *entry = &interner->entries.items[id];
        if (entry->length == length && memcmp(entry->bytes, bytes, length) == 0)
            return id;
    }
    char *copy = must_malloc(length + 1);
    memcpy(copy, bytes, length);
    copy[length] = '\0';
    return array_push(&interner->entries, (struct interned){copy, length});
}
