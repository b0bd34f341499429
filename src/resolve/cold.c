/* Finds the function that a symbol named `foo.cold` or `foo.cold.N` is a part of. */
#include <string.h>

#include "base/map.h"
#include "resolve/landmarks.h"

struct cold_part {
    struct landmark *symbol;
    uint32_t next_with_name;
    int evidence; /* for the parent that it has so far */
};

/* The length of `foo`, or 0 for any other name. */
static size_t parent_name_length(const char *name) {
    const char *suffix = strstr(name, ".cold");
    if (!suffix)
        return 0;
    const char *rest = suffix + strlen(".cold");
    if (*rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    return *rest ? 0 : (size_t)(suffix - name);
}

/* Static functions may share a name, but not within one source file. */
static int evidence_for(const struct landmark *cold, const struct landmark *parent) {
    if (parent->source_file == 0)
        return 2;
    return parent->source_file == cold->source_file ? 3 : 1;
}

/* Every symbol is looked up, so the key is cheap, and names are compared when it matches. */
static uint64_t name_key(const char *name, size_t length) {
    uint64_t key = length;
    for (size_t at = 0; at < length; at += sizeof key) {
        uint64_t word = 0;
        memcpy(&word, name + at, length - at < sizeof word ? length - at : sizeof word);
        key = hash_mix(key ^ word);
    }
    return key;
}

void landmarks_link_cold_symbols(struct landmarks *landmarks) {
    CLEANUP_ARRAY ARRAY(struct cold_part) parts = {0};
    CLEANUP_MAP struct map last_with_name = {0};
    array_for_each (symbol, &landmarks->all) {
        size_t length = symbol->name && symbol->binding == STB_LOCAL ? parent_name_length(symbol->name) : 0;
        if (length == 0)
            continue;
        uint64_t key = name_key(symbol->name, length);
        struct cold_part part = {.symbol = symbol, .next_with_name = map_get(&last_with_name, key)};
        map_set(&last_with_name, key, (uint32_t)array_push(&parts, part));
    }
    if (parts.count == 0)
        return;
    array_for_each (symbol, &landmarks->all) {
        if (!symbol->name)
            continue;
        size_t length = strcspn(symbol->name, "@");
        for (uint32_t index = map_get(&last_with_name, name_key(symbol->name, length)); index != MAP_MISSING;
             index = parts.items[index].next_with_name) {
            struct cold_part *part = &parts.items[index];
            int evidence = evidence_for(part->symbol, symbol);
            if (evidence > part->evidence && strncmp(part->symbol->name, symbol->name, length) == 0) {
                part->evidence = evidence;
                part->symbol->parent = symbol->start;
            }
        }
    }
}
