/* The model's tables and columns as data, for code that treats them all alike: validating, summing and storing. */
#pragma once

#include "profile/profile.h"

/* A table refers only to strings, to tables before it, and to its own earlier rows. */
enum table_kind {
    TABLE_EVENTS,
    TABLE_RUNS,
    TABLE_OBJECTS,
    TABLE_PROCESSES,
    TABLE_THREADS,
    TABLE_PARTS,
    TABLE_FUNCTIONS,
    TABLE_INLINE_FRAMES,
    TABLE_LOCATIONS,
    TABLE_NODES,
    TABLE_SAMPLES,
    TABLE_SELVES,
    TABLE_CALLS,
    TABLE_JUMPS,
    TABLE_TOTALS,
    TABLE_CACHES,
    TABLE_USAGES,
    TABLE_WARNINGS,
    TABLE_COUNT,
    /* What else a column may hold, beside the ids of a table. */
    HOLDS_STRING = TABLE_COUNT,
    HOLDS_NUMBER,
    HOLDS_COUNT, /* a number that analyses add up: ABSENT, or at least 0 */
};

enum { TABLE_MAX_COLUMNS = 10 };

struct column {
    const char *name; /* NULL after the last column */
    size_t offset;
    size_t size; /* 4 or 8 */
    enum table_kind holds;
};

struct table {
    const char *name;
    size_t rows_offset; /* in struct profile */
    size_t row_size;
    size_t costs_offset; /* in struct profile; 0 for a table with no costs */
    bool has_unknown_row;
    bool editable;
    struct column columns[TABLE_MAX_COLUMNS + 1];
};

extern const struct table profile_tables[TABLE_COUNT];

#define for_each_table(table) \
    for (const struct table *table = profile_tables; table < profile_tables + TABLE_COUNT; table++)
#define for_each_column(column, table) for (const struct column *column = (table)->columns; column->name; column++)

/* Like strchr, these three serve both constant and changing profiles. */
static inline struct any_array *table_rows(const struct table *table, const struct profile *profile) {
    return (struct any_array *)((const char *)profile + table->rows_offset);
}

static inline void *table_row(const struct table *table, const struct profile *profile, size_t row) {
    return (char *)table_rows(table, profile)->items + row * table->row_size;
}

/* NULL for a table with no costs. */
static inline struct cost_columns *table_costs(const struct table *table, const struct profile *profile) {
    return table->costs_offset ? (struct cost_columns *)((const char *)profile + table->costs_offset) : NULL;
}

static inline uint64_t column_get(const struct column *column, const void *row) {
    const void *cell = (const char *)row + column->offset;
    return column->size == sizeof(uint32_t) ? *(const uint32_t *)cell : *(const uint64_t *)cell;
}

static inline void column_set(const struct column *column, void *row, uint64_t value) {
    void *cell = (char *)row + column->offset;
    if (column->size == sizeof(uint32_t))
        *(uint32_t *)cell = value;
    else
        *(uint64_t *)cell = value;
}
