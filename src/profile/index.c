#include "profile/index.h"

#include <string.h>

/* The fields that tell a row from others, with zero in the rest. */
struct identity {
    uint64_t words[TABLE_MAX_COLUMNS];
};

static struct identity identity_of(const struct profile *profile, enum table_kind kind, const void *row) {
    if (kind == TABLE_OBJECTS) {
        const struct object *object = row;
        if (object->build_id)
            return (struct identity){{0, object->build_id}};
        return (struct identity){{object->path, 0, object->checksum}};
    } else if (kind == TABLE_FUNCTIONS) {
        /* With no build id, an address may have held different code at different times. */
        const struct function *function = row;
        if (function->address && profile->objects.items[function->object].build_id)
            return (struct identity){{function->address, function->object, function->context, UINT64_MAX}};
    }
    struct identity identity = {0};
    const struct table *table = &profile_tables[kind];
    for_each_column (column, table)
        identity.words[column - table->columns] = column_get(column, row);
    return identity;
}

/* The id of the first row equal to `row`. If there is none, `row` is indexed as `fresh`. */
static uint32_t find_or_index(struct profile *profile, enum table_kind kind, const void *row, uint32_t fresh) {
    struct identity wanted = identity_of(profile, kind, row);
    uint64_t key = 0;
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        if (wanted.words[i])
            key = hash_mix(key + wanted.words[i]) + i;
    /* Different rows with one hash take the next free key. */
    for (;; key++) {
        uint32_t id = map_get_or_set(&profile->index->by_table[kind].ids_by_hash, key, fresh);
        if (id == fresh)
            return id;
        struct identity found = identity_of(profile, kind, table_row(&profile_tables[kind], profile, id));
        if (memcmp(&found, &wanted, sizeof found) == 0)
            return id;
    }
}

uint32_t profile_intern_row(struct profile *profile, enum table_kind kind, const void *row) {
    const struct table *table = &profile_tables[kind];
    struct any_array *rows = table_rows(table, profile);
    struct table_index *index = &profile->index->by_table[kind];
    for (; index->rows_indexed < rows->count; index->rows_indexed++)
        find_or_index(profile, kind, table_row(table, profile, index->rows_indexed), index->rows_indexed);

    uint32_t id = find_or_index(profile, kind, row, rows->count);
    if (id == rows->count) {
        any_array_reserve(rows, rows->count + 1, table->row_size);
        memmove(table_row(table, profile, id), row, table->row_size);
        index->rows_indexed = ++rows->count;
    }
    return id;
}
