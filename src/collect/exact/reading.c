#include "collect/exact/reading.h"

#include <string.h>

#include "base/memory.h"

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

static void add_amounts(struct reading *reading, const struct code_log *log, uint64_t end, const struct copy *copy) {
    struct log_piece {
        const struct code_log *log;
        uint64_t end;
    };
    CLEANUP_ARRAY ARRAY(struct log_piece) pieces = {0};
    for (; log; end = log->first_record, log = log->parent)
        array_push(&pieces, (struct log_piece){log, end});
    while (pieces.count) {
        struct log_piece piece = pieces.items[--pieces.count];
        for (uint64_t index = piece.log->first_record; index < piece.end; index++) {
            const struct engine_record *record = &piece.log->shared->records[index];
            struct amount amount = {record, index, .count = value_of(copy, record->counter)};
            if (record_is_edge(record)) {
                amount.cost = value_of(copy, record->cost_counter);
                amount.generated_cost = value_of(copy, record->generated_cost_counter);
            } else if (amount.count) {
                amount.count *= record->kind == ENGINE_RECORD_EXTRA ? (int64_t)record->weight : 1;
                for_each_address (address, record)
                    reading->instructions += amount.count;
            }
            if (amount.count || amount.cost || amount.generated_cost)
                array_push(&reading->amounts, amount);
        }
    }
}

static int64_t settle(int64_t cost, int64_t total) {
    if (cost < 0)
        cost += ENGINE_TOTAL_BIAS + total;
    return cost < 0 ? 0 : cost > total ? total : cost;
}

struct reading reading_take(const struct code_log *log, const struct counter_file *file) {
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
    add_amounts(&reading, log, length, &copy);
    array_for_each (amount, &reading.amounts) {
        amount->cost = settle(amount->cost, reading.instructions);
        amount->generated_cost = settle(amount->generated_cost, reading.instructions);
    }
    return reading;
}

amount_list amounts_since(const amount_list *now, const amount_list *before) {
    static const struct amount none = {.index = UINT64_MAX};
    amount_list changes = {0};
    for (size_t i = 0, j = 0; i < now->count || j < before->count;) {
        const struct amount *later = i < now->count ? &now->items[i] : &none;
        const struct amount *earlier = j < before->count ? &before->items[j] : &none;
        struct amount change =
            later->index <= earlier->index ? *later : (struct amount){earlier->record, .index = earlier->index};
        i += later->index == change.index;
        if (earlier->index == change.index) {
            j++;
            change.count -= earlier->count;
            change.cost -= earlier->cost;
            change.generated_cost -= earlier->generated_cost;
        }
        if (change.count || change.cost || change.generated_cost)
            array_push(&changes, change);
    }
    return changes;
}
