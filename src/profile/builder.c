#include "profile/builder.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "profile/index.h"

string_id profile_string(struct profile *profile, const char *text) {
    return text ? interner_add(&profile->strings, text, strnlen(text, PROFILE_MAX_STRING)) : 0;
}

event_id profile_add_event(struct profile *profile, const char *name, const char *unit, const char *description,
                           uint32_t scale) {
    event_id existing;
    assert(profile->events.count < PROFILE_MAX_EVENTS && scale > 0 && !profile_find_event(profile, name, &existing));
    struct event event = {.scale = scale};
    event.name = profile_string(profile, name);
    event.unit = profile_string(profile, unit);
    event.description = profile_string(profile, description);
    return array_push(&profile->events, event);
}

run_id profile_add_run(struct profile *profile, struct run run) {
    return array_push(&profile->runs, run);
}

process_id profile_add_process(struct profile *profile, struct process process) {
    return array_push(&profile->processes, process);
}

thread_id profile_add_thread(struct profile *profile, struct thread thread) {
    return array_push(&profile->threads, thread);
}

part_id profile_add_part(struct profile *profile, struct part part) {
    return array_push(&profile->parts, part);
}

object_id profile_intern_object(struct profile *profile, struct object object) {
    return profile_intern_row(profile, TABLE_OBJECTS, &object);
}

function_id profile_intern_function(struct profile *profile, struct function function) {
    return profile_intern_row(profile, TABLE_FUNCTIONS, &function);
}

inline_id profile_intern_inline_frame(struct profile *profile, struct inline_frame frame) {
    return profile_intern_row(profile, TABLE_INLINE_FRAMES, &frame);
}

location_id profile_intern_location(struct profile *profile, struct location location) {
    return profile_intern_row(profile, TABLE_LOCATIONS, &location);
}

node_id profile_intern_node(struct profile *profile, struct stack_node node) {
    return profile_intern_row(profile, TABLE_NODES, &node);
}

node_id profile_extend_stack(struct profile *profile, node_id node, const location_id *frames, size_t count) {
    for (size_t depth = 0; depth < count; depth++)
        node = profile_intern_node(profile, (struct stack_node){node, frames[depth]});
    return node;
}

void cost_columns_append(struct cost_columns *costs, event_id event, size_t row, int64_t cost) {
    if (cost == ABSENT)
        return;
    __auto_type column = &costs->by_event[event];
    assert(row >= column->count);
    array_reserve(column, row + 1);
    for (size_t skipped = column->count; skipped < row; skipped++)
        column->items[skipped] = ABSENT;
    column->items[row] = cost;
    column->count = row + 1;
}

void profile_append_costs(const struct profile *profile, struct cost_columns *columns, size_t row,
                          const int64_t *costs) {
    for (event_id event = 0, count = (event_id)profile->events.count; event < count; event++) {
        __auto_type column = &columns->by_event[event];
        if (column->count == row && row < column->capacity && costs[event] != ABSENT)
            column->items[column->count++] = costs[event];
        else
            cost_columns_append(columns, event, row, costs[event]);
    }
}

void profile_reserve_selves(struct profile *profile, size_t more) {
    array_reserve(&profile->selves, profile->selves.count + more);
    for (event_id event = 0; event < profile->events.count; event++)
        array_reserve(&profile->self_costs.by_event[event], profile->selves.count + more);
}

void profile_add_call(struct profile *profile, struct call call, const int64_t *costs) {
    profile_append_costs(profile, &profile->call_costs, array_push(&profile->calls, call), costs);
}

void profile_add_function_total(struct profile *profile, struct function_total total, const int64_t *costs) {
    profile_append_costs(profile, &profile->total_costs, array_push(&profile->totals, total), costs);
}

void profile_add_jump(struct profile *profile, struct jump jump) {
    array_push(&profile->jumps, jump);
}

void profile_add_sample(struct profile *profile, struct sample sample, const int64_t *costs) {
    profile_append_costs(profile, &profile->sample_costs, array_push(&profile->samples, sample), costs);
}

void profile_clear_table(struct profile *profile, enum table_kind kind) {
    const struct table *table = &profile_tables[kind];
    table_rows(table, profile)->count = table->has_unknown_row;
    struct cost_columns *costs = table_costs(table, profile);
    for (event_id event = 0; costs && event < profile->events.count; event++)
        costs->by_event[event].count = 0;
    map_deinit(&profile->index->by_table[kind].ids_by_hash);
    profile->index->by_table[kind].rows_indexed = 0;
}

void profile_add_cache(struct profile *profile, struct cache cache) {
    array_push(&profile->caches, cache);
}

void profile_add_usage(struct profile *profile, run_id run, const char *name, int64_t value, const char *unit) {
    struct usage usage = {.run = run, .value = value};
    usage.name = profile_string(profile, name);
    usage.unit = profile_string(profile, unit);
    array_push(&profile->usages, usage);
}

void profile_warn(struct profile *profile, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vasprintf(format, arguments);
    va_end(arguments);
    profile_intern_row(profile, TABLE_WARNINGS, &(struct warning){profile_string(profile, text)});
    free(text);
}
