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
