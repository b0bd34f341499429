/* A profile as a piece: its strings, each ending with a NUL; each column of each table; an index of these, in JSON; and
 * eight bytes that say where the index starts. Numbers are little-endian. A column's cells are the narrowest unsigned
 * integers that hold them all, or else doubles, with NaN for ABSENT. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "page/page.h"
#include "present/json.h"
#include "profile/schema.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "cells are written as they are in memory");

typedef ARRAY(char) bytes_array;

static void append_bytes(bytes_array *piece, const void *bytes, size_t size) {
    array_resize(piece, piece->count + size);
    memcpy(piece->items + piece->count - size, bytes, size);
}

static size_t narrowest_cell(const double *values, size_t count) {
    double most = 0;
    for (size_t row = 0; row < count; row++) {
        if (!(values[row] >= 0 && values[row] <= UINT32_MAX))
            return sizeof(double);
        most = values[row] > most ? values[row] : most;
    }
    return most > UINT16_MAX ? sizeof(uint32_t) : most > UINT8_MAX ? sizeof(uint16_t) : sizeof(uint8_t);
}

/* Returns its entry in the index. */
static json_t *append_column(bytes_array *piece, const double *values, size_t count, bool wide) {
    size_t size = narrowest_cell(values, count);
    size_t offset = (piece->count + size - 1) / size * size;
    array_resize(piece, offset + count * size);
    for (size_t row = 0; row < count; row++) {
        uint32_t whole = size == sizeof(double) ? 0 : (uint32_t)values[row];
        memcpy(piece->items + offset + row * size, size == sizeof(double) ? (const void *)&values[row] : &whole, size);
    }
    return OBJECT_VALUE({"offset", json_integer((json_int_t)offset)}, {"stored", json_integer((json_int_t)size)},
                        {"wide", json_boolean(wide)});
}

static double number_of(int64_t value) {
    return value == ABSENT ? NAN : (double)value;
}

static json_t *append_costs(bytes_array *piece, const struct profile *profile, const struct table *table,
                            double *values) {
    const struct cost_columns *costs = table_costs(table, profile);
    size_t count = table_rows(table, profile)->count;
    json_t *entries = allocated(json_array());
    for (event_id event = 0; event < profile->events.count; event++) {
        bool measured = false;
        for (size_t row = 0; row < count; row++) {
            values[row] = number_of(cost_at(costs, event, row));
            measured |= !isnan(values[row]);
        }
        append_value(entries, measured ? append_column(piece, values, count, true) : json_null());
    }
    return entries;
}

static json_t *append_table(bytes_array *piece, const struct profile *profile, const struct table *table) {
    size_t count = table_rows(table, profile)->count;
    CLEANUP_FREE double *values = must_calloc(count + 1, sizeof *values);
    json_t *columns = allocated(json_object());
    for_each_column (column, table) {
        bool is_unsigned = strcmp(column->name, "address") == 0;
        for (size_t row = 0; row < count; row++) {
            uint64_t cell = column_get(column, table_row(table, profile, row));
            values[row] = is_unsigned ? (double)cell : number_of((int64_t)cell);
        }
        set_value(columns, column->name, append_column(piece, values, count, column->size == sizeof(uint64_t)));
    }
    return OBJECT_VALUE({"length", json_integer((json_int_t)count)}, {"columns", columns},
                        {"costs", table->costs_offset ? append_costs(piece, profile, table, values) : NULL});
}

void page_add_profile(struct page *page, const char *name, const struct profile *profile) {
    CLEANUP_ARRAY bytes_array piece = {0};
    array_for_each (string, &profile->strings.entries) {
        CLEANUP_FREE char *text = text_valid_utf8(string->bytes);
        append_bytes(&piece, text, strlen(text) + 1);
    }
    json_t *tables = allocated(json_object());
    json_auto_t *index = OBJECT_VALUE({"stringBytes", json_integer((json_int_t)piece.count)}, {"tables", tables});
    for_each_table (table)
        set_value(tables, table->name, append_table(&piece, profile, table));
    CLEANUP_FREE char *index_text = allocated(json_dumps(index, JSON_COMPACT));
    uint64_t index_start = piece.count;
    append_bytes(&piece, index_text, strlen(index_text));
    append_bytes(&piece, &index_start, sizeof index_start);
    page_add_bytes(page, name, piece.items, piece.count);
}
