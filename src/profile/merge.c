#include "profile/merge.h"

#include <string.h>

#include "profile/builder.h"
#include "profile/index.h"

/* For each table, and for strings, the sum's id of each of the addend's rows. */
struct translation {
    ARRAY(uint32_t) ids[HOLDS_STRING + 1];
};

static void translation_deinit(struct translation *translation) {
    for (size_t i = 0; i < LENGTH_OF(translation->ids); i++)
        array_deinit(&translation->ids[i]);
}

static struct error *merge_event(struct profile *sum, const struct profile *addend, const struct event *event,
                                 event_id *id) {
    const char *name = profile_text(addend, event->name);
    const char *unit = profile_text(addend, event->unit);
    if (profile_find_event(sum, name, id)) {
        const struct event *known = &sum->events.items[*id];
        if (known->scale != event->scale || strcmp(profile_text(sum, known->unit), unit) != 0)
            return error_create("event %s has another unit or scale than in the files before it", name);
        return NULL;
    }
    if (sum->events.count == PROFILE_MAX_EVENTS)
        return error_create("the sum would have more than the limit of %d events", PROFILE_MAX_EVENTS);
    *id = profile_add_event(sum, name, unit, profile_text(addend, event->description), event->scale);
    return NULL;
}

static bool equal_rows_merge(enum table_kind kind) {
    return kind == TABLE_OBJECTS || (kind >= TABLE_FUNCTIONS && kind <= TABLE_NODES) || kind == TABLE_WARNINGS;
}

static uint32_t merge_row(struct profile *sum, enum table_kind kind, const void *row,
                          const struct translation *translation) {
    const struct table *table = &profile_tables[kind];
    /* Built in the spare room at the table's end, where it stays unless an equal row exists. */
    struct any_array *rows = table_rows(table, sum);
    any_array_reserve(rows, rows->count + 1, table->row_size);
    void *translated = table_row(table, sum, rows->count);
    for_each_column (column, table) {
        uint64_t value = column_get(column, row);
        column_set(column, translated,
                   column->holds <= HOLDS_STRING ? translation->ids[column->holds].items[value] : value);
    }
    return equal_rows_merge(kind) ? profile_intern_row(sum, kind, translated) : rows->count++;
}

static void merge_table(struct profile *sum, const struct profile *addend, enum table_kind kind,
                        struct translation *translation) {
    const struct table *table = &profile_tables[kind];
    const struct cost_columns *costs = table_costs(table, addend);
    array_resize(&translation->ids[kind], table_rows(table, addend)->count);
    for (size_t row = table->has_unknown_row; row < table_rows(table, addend)->count; row++) {
        uint32_t id = merge_row(sum, kind, table_row(table, addend, row), translation);
        translation->ids[kind].items[row] = id;
        for (event_id event = 0; costs && event < addend->events.count; event++)
            cost_columns_append(table_costs(table, sum), translation->ids[TABLE_EVENTS].items[event], id,
                                cost_at(costs, event, row));
    }
}

struct error *profile_merge(struct profile *sum, const struct profile *addend) {
    CLEANUP(translation_deinit) struct translation translation = {0};
    array_for_each (event, &addend->events) {
        event_id id;
        TRY(merge_event(sum, addend, event, &id));
        array_push(&translation.ids[TABLE_EVENTS], id);
    }
    array_for_each (string, &addend->strings.entries)
        array_push(&translation.ids[HOLDS_STRING], profile_string(sum, string->bytes));
    for (enum table_kind kind = TABLE_EVENTS + 1; kind < TABLE_COUNT; kind++)
        merge_table(sum, addend, kind, &translation);
    return NULL;
}
