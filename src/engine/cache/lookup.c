#include "engine/cache/lookup.h"

#include "engine/cache/code.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/table.h"

#include <sys/mman.h>

enum {
    SLOT_COUNT = 1 << 16,
    TABLE_BYTES = SLOT_COUNT * sizeof(uintptr_t),
    /* Fewer than would fit, to keep chains short. */
    SITES_PER_TABLE = 1 << 14,
    /* Spreads neighbouring sites over the table. Their product is 1 mod 65536. */
    SALT_FACTOR = 40503,
    SALT_INVERSE = 30599,
};
_Static_assert((uint16_t)((unsigned)SALT_FACTOR *SALT_INVERSE) == 1, "the salt must give back the site");

struct landing {
    uintptr_t *slot;
    uint32_t previous_in_region;
};

static struct table sites, landings;
static uintptr_t *tables; /* aligned to TABLE_BYTES, so that a site can index one by writing 16 bits of a register */
static uint32_t table_count;

void lookup_init(uint64_t capacity) {
    table_init(&sites, sizeof(struct site), capacity / 4, "indirect branches");
    table_init(&landings, sizeof(struct landing), capacity, "targets of indirect branches");
    char *memory = memory_reserve((capacity / 4 / SITES_PER_TABLE + 2) * TABLE_BYTES, PROT_READ | PROT_WRITE);
    tables = (uintptr_t *)(memory + (-(uintptr_t)memory & (TABLE_BYTES - 1)));
}

uint32_t lookup_add_site(const struct site *site, struct lookup_route *route) {
    uint32_t index = table_append(&sites, site);
    uintptr_t *table = tables + (size_t)(index / SITES_PER_TABLE) * SLOT_COUNT;
    if (index / SITES_PER_TABLE == table_count) {
        uintptr_t miss = (uintptr_t)exit_shared_stub(EXIT_LOOKUP_MISS);
        for (size_t slot = 0; slot < SLOT_COUNT; slot++)
            table[slot] = miss;
        table_count++;
    }
    *route = (struct lookup_route){table, (uint16_t)(index % SITES_PER_TABLE * SALT_FACTOR)};
    return index;
}

struct site *lookup_site(uint32_t index) {
    return table_at(&sites, index);
}

uint32_t lookup_site_for(const uintptr_t *slot, uintptr_t target) {
    size_t position = (size_t)(slot - tables);
    return (uint32_t)(position / SLOT_COUNT * SITES_PER_TABLE) + (uint16_t)((position - target) * SALT_INVERSE);
}

void lookup_add_landing(struct region *target_region, uintptr_t *slot, const uint8_t *landing) {
    target_region->last_landing = table_append(&landings, &(struct landing){slot, target_region->last_landing});
    __atomic_store_n(slot, (uintptr_t)landing, __ATOMIC_RELEASE);
}

/* Drops whole chains. Landings for other regions in them are made again when they are missed. */
void lookup_discard_landings(struct region *region) {
    while (region->last_landing) {
        const struct landing *landing = table_at(&landings, region->last_landing);
        __atomic_store_n(landing->slot, (uintptr_t)exit_shared_stub(EXIT_LOOKUP_MISS), __ATOMIC_RELEASE);
        region->last_landing = landing->previous_in_region;
    }
}
