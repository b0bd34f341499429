#include "profile/profile.h"

#include <string.h>

#include "base/memory.h"
#include "profile/index.h"

struct profile *profile_create(void) {
    struct profile *profile = must_calloc(1, sizeof *profile);
    profile->index = must_calloc(1, sizeof *profile->index);
    interner_add(&profile->strings, "", 0);
    for_each_table (table)
        if (table->has_unknown_row)
            any_array_resize(table_rows(table, profile), 1, table->row_size);
    return profile;
}

static void copy_items(void *to, const void *from, size_t item_size) {
    const struct any_array *original = from;
    any_array_resize(to, original->count, item_size);
    if (original->count)
        memcpy(((struct any_array *)to)->items, original->items, original->count * item_size);
}

struct profile *profile_copy(const struct profile *profile) {
    struct profile *copy = profile_create();
    array_for_each (string, &profile->strings.entries)
        interner_add(&copy->strings, string->bytes, string->length);
    for_each_table (table) {
        copy_items(table_rows(table, copy), table_rows(table, profile), table->row_size);
        const struct cost_columns *costs = table_costs(table, profile);
        for (event_id event = 0; costs && event < PROFILE_MAX_EVENTS; event++)
            copy_items(&table_costs(table, copy)->by_event[event], &costs->by_event[event], sizeof(int64_t));
    }
    copy->node_generation = profile->node_generation;
    copy_items(&copy->condensed_cpu, &profile->condensed_cpu, sizeof(int64_t));
    return copy;
}

void profile_destroy(struct profile *profile) {
    if (!profile)
        return;
    for_each_table (table) {
        array_deinit(table_rows(table, profile));
        map_deinit(&profile->index->by_table[table - profile_tables].ids_by_hash);
        struct cost_columns *costs = table_costs(table, profile);
        for (event_id event = 0; costs && event < PROFILE_MAX_EVENTS; event++)
            array_deinit(&costs->by_event[event]);
    }
    array_deinit(&profile->condensed_cpu);
    interner_deinit(&profile->strings);
    free(profile->index);
    free(profile);
}

bool profile_find_event(const struct profile *profile, const char *name, event_id *found) {
    for (event_id event = 0; event < profile->events.count; event++) {
        if (strcmp(profile_text(profile, profile->events.items[event].name), name) == 0) {
            *found = event;
            return true;
        }
    }
    return false;
}
