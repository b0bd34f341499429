/* An append-only array that never moves, so that it can be read without the lock, even from a signal handler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table {
    char *items;
    uint32_t count, limit;
    uint32_t item_size;
    const char *contents; /* for the message when it is full */
};

/* Item 0 is left unused, so that the index 0 can mean none. */
void table_init(struct table *table, size_t item_size, size_t limit, const char *contents);

/* Returns the index of a copy of the item. */
uint32_t table_append(struct table *table, const void *item);

static inline void *table_at(const struct table *table, uint32_t index) {
    return table->items + (size_t)index * table->item_size;
}

/* In a table whose items begin with an ascending uint32_t, the last item that does not pass the key, or 0. */
uint32_t table_search(const struct table *table, uint32_t key);
