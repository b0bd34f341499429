#include "analyse/lines.h"

#include "analyse/recursion.h"
#include "analyse/stacks.h"
#include "base/memory.h"

/* Returns each location's row. The caller frees the result. */
static uint32_t *create_rows(struct lines *lines, const struct profile *profile) {
    CLEANUP_MAP struct map places = {0};
    CLEANUP_MAP struct map rows = {0};
    uint32_t *by_location = must_calloc(profile->locations.count, sizeof *by_location);
    array_for_each (location, &profile->locations) {
        uint32_t place = map_get_or_set(&places, map_pair_key(location->file, location->line), places.count);
        uint32_t row = map_get_or_set(&rows, map_pair_key(location->function, place), lines->rows.count);
        if (row == lines->rows.count)
            array_push(
                &lines->rows,
                (struct line_row){.function = location->function, .file = location->file, .line = location->line});
        by_location[location - profile->locations.items] = row;
    }
    size_t events = profile->events.count;
    lines->storage = must_reallocarray(NULL, 2 * events * lines->rows.count + 1, sizeof *lines->storage);
    for (size_t i = 0; i < 2 * events * lines->rows.count; i++)
        lines->storage[i] = ABSENT;
    array_for_each (row, &lines->rows) {
        row->self = lines->storage + 2 * events * (row - lines->rows.items);
        row->inclusive = row->self + events;
    }
    return by_location;
}

static void add_costs(const struct profile *profile, int64_t *sums, const struct cost_columns *costs, size_t row) {
    for (event_id event = 0; event < profile->events.count; event++)
        sums[event] = cost_add(sums[event], cost_at(costs, event, row));
}

static void add_graph(struct lines *lines, const struct profile *profile, const uint32_t *by_location) {
    for (size_t i = 0; i < profile->selves.count; i++) {
        struct line_row *row = &lines->rows.items[by_location[profile->selves.items[i].location]];
        add_costs(profile, row->self, &profile->self_costs, i);
        add_costs(profile, row->inclusive, &profile->self_costs, i);
    }
    CLEANUP_FREE bool *reentered = find_reentered_functions(profile);
    array_for_each (call, &profile->calls) {
        struct line_row *row = &lines->rows.items[by_location[call->site]];
        bool calls_itself = profile->locations.items[call->target].function == row->function;
        row->estimated |= calls_itself || call_is_recursive(profile, call) || reentered[row->function];
        if (!calls_itself)
            add_costs(profile, row->inclusive, &profile->call_costs, call - profile->calls.items);
    }
}

static void add_stacks(struct lines *lines, const struct profile *profile, const uint32_t *by_location) {
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init_by(&costs, profile, by_location, lines->rows.count);
    for (node_id node = 0; node < profile->nodes.count; node++) {
        struct line_row *row = &lines->rows.items[by_location[profile->nodes.items[node].location]];
        add_costs(profile, row->self, &costs.self, node);
        add_costs(profile, row->inclusive, &costs.inclusive, node);
    }
}

/* Returns whether the row has any cost. */
static bool finish_row(struct line_row *row, const struct flat *flat, const struct flat_row *function, size_t events) {
    bool measured = false;
    for (event_id event = 0; event < events; event++) {
        if (row->inclusive[event] == ABSENT)
            continue;
        measured = true;
        row->self[event] = cost_or_zero(row->self[event]);
        int64_t most = flat_has_negatives(flat, event) ? flat->wholes[event] : cost_or_zero(function->inclusive[event]);
        row->estimated |= cost_cap(&row->inclusive[event], most > row->self[event] ? most : row->self[event]);
    }
    return measured;
}

void lines_init(struct lines *lines, const struct profile *profile, const struct flat *flat) {
    *lines = (struct lines){0};
    CLEANUP_FREE uint32_t *by_location = create_rows(lines, profile);
    add_graph(lines, profile, by_location);
    add_stacks(lines, profile, by_location);
    CLEANUP_FREE uint32_t *flat_rows = must_calloc(profile->functions.count, sizeof *flat_rows);
    array_for_each (row, &flat->rows)
        flat_rows[row->function] = row - flat->rows.items;
    size_t kept = 0;
    array_for_each (row, &lines->rows)
        if (flat->rows.count &&
            finish_row(row, flat, &flat->rows.items[flat_rows[row->function]], profile->events.count))
            lines->rows.items[kept++] = *row;
    lines->rows.count = kept;
}

void lines_deinit(struct lines *lines) {
    array_deinit(&lines->rows);
    free(lines->storage);
}
