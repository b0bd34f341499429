/* The engine's own memory, which stays clear of the program's heap. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zeroed pages, which cost nothing until they are touched. Failure is fatal. */
void *memory_reserve(size_t size, int protection);

/* The same, but NULL on failure. */
void *memory_try_to_reserve(size_t size, int protection);

void memory_release(void *memory, size_t size);

/* With the engine's own code and data. */
size_t memory_reserved(void);

/* Zeroed memory that is never freed. The caller holds the engine lock. */
void *memory_allocate(size_t size);

/* An append-only array that never moves, so that it can be read without the lock, even from a signal handler. */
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
