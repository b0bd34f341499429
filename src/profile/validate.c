#include "profile/validate.h"

#include <inttypes.h>

#include "profile/schema.h"

static struct error *validate_ids(const struct profile *profile, const struct table *table,
                                  const struct column *column) {
    const struct table *target = column->holds == HOLDS_STRING ? NULL : &profile_tables[column->holds];
    size_t id_count = target ? table_rows(target, profile)->count : profile->strings.entries.count;
    for (size_t row = 0; row < table_rows(table, profile)->count; row++) {
        uint64_t id = column_get(column, table_row(table, profile, row));
        if (id >= id_count)
            return error_create("row %zu has %s %" PRIu64 ", which does not exist", row, column->name, id);
        if (target == table && id && id >= row)
            return error_create("row %zu does not come after its %s", row, column->name);
    }
    return NULL;
}

static bool add_magnitude(uint64_t *sum, int64_t value) {
    *sum += llabs(cost_or_zero(value));
    return *sum <= PROFILE_MAX_SUM;
}

static struct error *validate_counts(const struct profile *profile, const struct table *table,
                                     const struct column *column) {
    uint64_t sum = 0;
    for (size_t row = 0; row < table_rows(table, profile)->count; row++) {
        int64_t count = (int64_t)column_get(column, table_row(table, profile, row));
        if (cost_or_zero(count) < 0)
            return error_create("row %zu has a negative %s", row, column->name);
        if (!add_magnitude(&sum, count))
            return error_create("the counts add up to more than the limit of 2^60");
    }
    return NULL;
}

static struct error *validate_costs(const struct profile *profile, const struct table *table) {
    const struct cost_columns *costs = table_costs(table, profile);
    for (event_id event = 0; costs && event < PROFILE_MAX_EVENTS; event++) {
        size_t rows = event < profile->events.count ? table_rows(table, profile)->count : 0;
        if (costs->by_event[event].count > rows)
            return error_create("event %" PRIu32 " has costs that belong to no row", event);
        uint64_t sum = 0;
        array_for_each (cost, &costs->by_event[event])
            if (!add_magnitude(&sum, *cost))
                return error_create("the costs add up to more than the limit of 2^60");
    }
    return NULL;
}

static struct error *validate_sums(const struct profile *profile, const struct table *table) {
    for_each_column (column, table)
        if (column->holds == HOLDS_COUNT)
            TRY(validate_counts(profile, table, column));
    return validate_costs(profile, table);
}

struct error *profile_validate_sums(const struct profile *profile) {
    for_each_table (table)
        TRY(error_wrap(validate_sums(profile, table), "%s", table->name));
    return NULL;
}

static struct error *validate_table(const struct profile *profile, const struct table *table) {
    for_each_column (column, table) {
        if (table->has_unknown_row && column_get(column, table_row(table, profile, 0)))
            return error_create("row 0 has a %s", column->name);
        if (column->holds != HOLDS_COUNT && column->holds != HOLDS_NUMBER)
            TRY(validate_ids(profile, table, column));
    }
    return validate_sums(profile, table);
}

static struct error *validate_events(const struct profile *profile) {
    for (event_id id = 0; id < profile->events.count; id++) {
        const struct event *event = &profile->events.items[id];
        const char *name = profile_text(profile, event->name);
        event_id first;
        if (!event->name || !event->scale)
            return error_create("events: row %" PRIu32 " lacks a name or a scale", id);
        if (profile_find_event(profile, name, &first) && first != id)
            return error_create("events: two are named %s", name);
    }
    return NULL;
}

struct error *profile_validate(const struct profile *profile) {
    if (profile->events.count > PROFILE_MAX_EVENTS)
        return error_create("events: there are more than the limit of %d", PROFILE_MAX_EVENTS);
    for_each_table (table)
        TRY(error_wrap(validate_table(profile, table), "%s", table->name));
    return validate_events(profile);
}
