/* Interning: equal byte strings get one id, and ids count up from 0 in order of first sight. The bytes may be text,
 * or a compound key with no padding. Copies end with a NUL and never move. All zeros is an empty interner. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/map.h"

#define CLEANUP_INTERNER CLEANUP(interner_deinit)

struct interned {
    char *bytes;
    size_t length;
};

struct interner {
    ARRAY(struct interned) entries; /* by id */
    struct map ids_by_hash;
};

void interner_deinit(struct interner *interner);
uint32_t interner_add(struct interner *interner, const void *bytes, size_t length);

static inline const char *interner_text(const struct interner *interner, uint32_t id) {
    return interner->entries.items[id].bytes;
}
