#include "collect/exact/reading.h"

#include <string.h>

#include "base/memory.h"
#include "collect/exact/sums.h"

/* A private copy of consecutive counters. */
struct window {
    uint64_t first, count;
    int64_t *values;
};

struct copy {
    struct window blocks, others;
};

static void copy_deinit(struct copy *copy) {
    free(copy->blocks.values);
    free(copy->others.values);
}

static struct window copy_window(const struct counter_file *file, uint64_t first, uint64_t end, uint64_t limit) {
    struct window window = {.first = first, .count = end < first ? 0 : (end < limit ? end : limit) - first};
    window.values = must_calloc(window.count + 1, sizeof *window.values);
    counter_file_copy(file, first, window.count, window.values);
    return window;
}

static int64_t value_of(const struct copy *copy, uint32_t counter) {
    const struct window *window = counter >= copy->blocks.first ? &copy->blocks : &copy->others;
    return counter - window->first < window->count ? window->values[counter - window->first] : 0;
}

_Static_assert(2 * ENGINE_SIMULATING_CAPACITY <= 1 << 25 && RECORD_MOST_VALUES < 1 << 7, "an amount's fields fit");

/* Where the next amount's values go. */
static int64_t *next_values(struct amounts *amounts) {
    array_reserve(&amounts->values, amounts->values.count + RECORD_MOST_VALUES);
    return amounts->values.items + amounts->values.count;
}

static bool keep_unless_zero(struct amounts *amounts, const struct engine_record *record, uint64_t index,
                             uint32_t value_count) {
    if (!has_costs(amounts->values.items + amounts->values.count, value_count))
        return false;
    array_push(&amounts->list, (struct amount){record, index, value_count, amounts->values.count});
    amounts->values.count += value_count;
    return true;
}

static int64_t *read_run(const struct copy *copy, uint32_t first, uint32_t count, int64_t *values) {
    for (uint32_t i = 0; i < count; i++)
        *values++ = first ? value_of(copy, first + i) : 0;
    return values;
}

/* Returns the end of the values. */
static int64_t *read_record(const struct engine_record *record, const struct copy *copy, const struct event_set *events,
                            int64_t *values) {
    if (record->kind == ENGINE_RECORD_EVENTS) {
        for (uint32_t column = 0; column < events->count; column++)
            *values++ = value_of(copy, record->counter + events->events[column]);
        return values;
    }
    *values++ = value_of(copy, record->counter);
    if (record_is_jump(record))
        return read_run(copy, record->cost_counter, 1, values);
    if (!record_is_edge(record))
        return read_run(copy, record->miss_counter, miss_counter_count(record_traits(record, events)), values);
    values = read_run(copy, record->cost_counter, events->count, values);
    return read_run(copy, record->generated_cost_counter, events->count, values);
}

static void add_amount(struct reading *reading, const struct engine_record *record, uint64_t index,
                       const struct copy *copy, const struct event_set *events) {
    int64_t *values = next_values(&reading->amounts);
    uint32_t count = (uint32_t)(read_record(record, copy, events, values) - values);
    if (!keep_unless_zero(&reading->amounts, record, index, count) || record_is_edge(record) || record_is_jump(record))
        return;
    struct cost_walk walk = cost_walk_of(record, values, events);
    for_each_address (address, record)
        cost_walk_add(&walk, 1, reading->totals);
}

static void add_amounts(struct reading *reading, const struct code_log *log, uint64_t end, const struct copy *copy,
                        const struct event_set *events) {
    struct log_piece {
        const struct code_log *log;
        uint64_t end;
    };
    CLEANUP_ARRAY ARRAY(struct log_piece) pieces = {0};
    for (; log; end = log->first_record, log = log->parent)
        array_push(&pieces, (struct log_piece){log, end});
    while (pieces.count) {
        struct log_piece piece = pieces.items[--pieces.count];
        for (uint64_t index = piece.log->first_record; index < piece.end; index++)
            add_amount(reading, &piece.log->shared->records[index], index, copy, events);
    }
}

static int64_t settle(int64_t cost, int64_t total) {
    if (cost < -ENGINE_TOTAL_BIAS / 2)
        cost += ENGINE_TOTAL_BIAS + total;
    return cost < 0 ? 0 : cost > total ? total : cost;
}

static void settle_calls(struct reading *reading, uint32_t event_count) {
    array_for_each (amount, &reading->amounts.list) {
        if (!record_is_edge(amount->record))
            continue;
        int64_t *costs = amount_values(&reading->amounts, amount) + 1, *generated_costs = costs + event_count;
        for (uint32_t column = 0; column < event_count; column++) {
            costs[column] = settle(costs[column], reading->totals[column]);
            generated_costs[column] = settle(generated_costs[column], reading->totals[column]);
        }
    }
}

struct reading reading_take(const struct code_log *log, const struct counter_file *file,
                            const struct event_set *events) {
    uint64_t length = code_log_length(log), capacity = log->capacity;
    uint32_t blocks_end = log->shared->block_counters_end;
    /* Blocks first, so that a call which is open in the copy is not given instructions from after its return. */
    CLEANUP(copy_deinit) struct copy copy;
    copy.blocks = copy_window(file, capacity, blocks_end, 2 * capacity);
    copy.others = copy_window(file, ENGINE_HEADER_COUNTERS, log->shared->other_counters_end, capacity);
    struct reading reading = {0};
    if (!log->shared->has_ended) {
        CLEANUP_FREE int64_t *again = copy_window(file, capacity, blocks_end, 2 * capacity).values;
        reading.is_blurred = memcmp(again, copy.blocks.values, copy.blocks.count * sizeof *again) != 0;
    }
    add_amounts(&reading, log, length, &copy, events);
    settle_calls(&reading, events->count);
    return reading;
}

static uint64_t index_at(const struct amounts *amounts, size_t position) {
    return position < amounts->list.count ? (uint64_t)amounts->list.items[position].index : UINT64_MAX;
}

struct amounts amounts_since(const struct amounts *now, const struct amounts *before) {
    struct amounts changes = {0};
    for (size_t i = 0, j = 0; i < now->list.count || j < before->list.count;) {
        uint64_t later_index = index_at(now, i), earlier_index = index_at(before, j);
        const struct amount *later = later_index <= earlier_index ? &now->list.items[i++] : NULL;
        const struct amount *earlier = earlier_index <= later_index ? &before->list.items[j++] : NULL;
        const struct amount *either = later ?: earlier;
        int64_t *values = next_values(&changes);
        for (uint32_t k = 0; k < either->value_count; k++)
            values[k] = (later ? amount_values(now, later)[k] : 0) - (earlier ? amount_values(before, earlier)[k] : 0);
        keep_unless_zero(&changes, either->record, either->index, either->value_count);
    }
    return changes;
}

void amounts_deinit(struct amounts *amounts) {
    array_deinit(&amounts->list);
    array_deinit(&amounts->values);
}
