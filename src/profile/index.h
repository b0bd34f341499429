/* The builder's look-up tables, private to the model. Each catches up with its table when it is next asked. */
#pragma once

#include "profile/schema.h"

struct table_index {
    struct map ids_by_hash;
    size_t rows_indexed;
};

struct profile_index {
    struct table_index by_table[TABLE_COUNT];
};

/* The id of the row equal to `row`, which is appended if there is none. */
uint32_t profile_intern_row(struct profile *profile, enum table_kind kind, const void *row);
