#include "engine/runtime/table.h"

#include "engine/runtime/failure.h"
#include "engine/runtime/memory.h"

#include <sys/mman.h>

void table_init(struct table *table, size_t item_size, size_t limit, const char *contents) {
    *table = (struct table){
        .items = memory_reserve(item_size * limit, PROT_READ | PROT_WRITE),
        .count = 1,
        .limit = (uint32_t)limit,
        .item_size = (uint32_t)item_size,
        .contents = contents,
    };
}

uint32_t table_append(struct table *table, const void *item) {
    uint32_t index = table->count;
    if (index == table->limit)
        engine_fail_full(table->contents);
    memcpy(table_at(table, index), item, table->item_size);
    __atomic_store_n(&table->count, index + 1, __ATOMIC_RELEASE);
    return index;
}

uint32_t table_search(const struct table *table, uint32_t key) {
    uint32_t low = 0, high = __atomic_load_n(&table->count, __ATOMIC_ACQUIRE);
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)table_at(table, middle) <= key)
            low = middle;
        else
            high = middle;
    }
    return low;
}
