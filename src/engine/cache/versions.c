#include "engine/cache/versions.h"

#include "engine/counters.h"
#include "engine/runtime/map.h"
#include "engine/runtime/table.h"

#include <string.h>

struct version_link {
    const struct exit *exit;
    int32_t old_displacement;
    uint32_t previous;
};

static struct table links;
static struct map last_by_address;

/* The map holds an index plus one, since it cannot store 0. */
static uint32_t last_link(uintptr_t address) {
    return (map_get(&last_by_address, address) ?: 1) - 1;
}

void versions_note_link(const struct exit *exit) {
    if (!links.items)
        table_init(&links, sizeof(struct version_link), counters_capacity(), "versions of changing code");
    struct version_link link = {exit, .previous = last_link(exit->target)};
    memcpy(&link.old_displacement, code_address(exit->link), sizeof link.old_displacement);
    map_set(&last_by_address, exit->target, table_append(&links, &link) + 1);
}

void versions_unlink(uintptr_t address) {
    for (uint32_t index = last_link(address); index;) {
        const struct version_link *link = table_at(&links, index);
        exit_link(link->exit, exit_fallthrough(link->exit) + link->old_displacement);
        index = link->previous;
    }
    map_set(&last_by_address, address, 1);
}
