#include <string.h>

#include "analyse/filter_steps.h"
#include "base/memory.h"
#include "profile/builder.h"

static void compact(struct profile *profile, enum table_kind kind, const bool *kept) {
    const struct table *table = &profile_tables[kind];
    size_t count = table->has_unknown_row;
    for (size_t row = count; row < table_rows(table, profile)->count; row++)
        if (kept[row])
            memmove(table_row(table, profile, count++), table_row(table, profile, row), table->row_size);
    struct cost_columns *costs = table_costs(table, profile);
    size_t lengths[PROFILE_MAX_EVENTS] = {0};
    for (event_id event = 0; costs && event < profile->events.count; event++)
        for (size_t row = 0; row < costs->by_event[event].count; row++)
            if (kept[row])
                costs->by_event[event].items[lengths[event]++] = costs->by_event[event].items[row];
    /* Clearing leaves the rows where they are, and makes the builder forget their old ids. */
    profile_clear_table(profile, kind);
    table_rows(table, profile)->count = count;
    for (event_id event = 0; costs && event < profile->events.count; event++)
        costs->by_event[event].count = lengths[event];
}

/* Gives the table's references their new ids, and returns for each of its rows whether it stays. */
static bool *follow(struct profile *profile, const struct table *table, uint32_t *const *new_ids, const bool *kept) {
    size_t count = table_rows(table, profile)->count;
    bool *stays = must_calloc(count, sizeof *stays);
    for (size_t row = 0; row < count; row++)
        stays[row] = !kept || kept[row];
    for_each_column (column, table) {
        const uint32_t *ids = column->holds < TABLE_COUNT ? new_ids[column->holds] : NULL;
        for (size_t row = 0; ids && row < count; row++) {
            uint32_t id = ids[column_get(column, table_row(table, profile, row))];
            stays[row] &= id != MAP_MISSING;
            column_set(column, table_row(table, profile, row), id == MAP_MISSING ? 0 : id);
        }
    }
    return stays;
}

void filter_rows(struct profile *profile, enum table_kind kind, const bool *kept) {
    uint32_t *new_ids[TABLE_COUNT] = {0};
    for (enum table_kind later = kind; later < TABLE_COUNT; later++) {
        const struct table *table = &profile_tables[later];
        size_t count = table_rows(table, profile)->count;
        CLEANUP_FREE bool *stays = follow(profile, table, new_ids, later == kind ? kept : NULL);
        if (later != kind && !memchr(stays, false, count))
            continue;
        if (table->has_unknown_row) {
            new_ids[later] = must_calloc(count, sizeof *new_ids[later]);
            new_ids[later][0] = stays[0] ? 0 : MAP_MISSING;
            for (uint32_t row = 1, next = 1; row < count; row++)
                new_ids[later][row] = stays[row] ? next++ : MAP_MISSING;
        }
        compact(profile, later, stays);
    }
    for (size_t i = 0; i < TABLE_COUNT; i++)
        free(new_ids[i]);
}
