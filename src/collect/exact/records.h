/* What the values of a record's counters stand for. A record's values are, by its kind:
 *
 *   span, extra   the count, then the misses that its traits bring
 *   events        one for each event that is on
 *   call, root    the count, the costs, then the costs that tell generated functions apart
 *   jump, branch  how often it was executed, then how often it was not taken */
#pragma once

#include "collect/exact/event_set.h"
#include "engine/shared.h"

enum { MOST_MISS_COUNTERS = 8, RECORD_MOST_VALUES = 1 + ENGINE_SPAN_TRAITS * MOST_MISS_COUNTERS };

static inline bool record_is_edge(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_CALL || record->kind == ENGINE_RECORD_ROOT;
}

static inline bool record_is_jump(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_JUMP || record->kind == ENGINE_RECORD_BRANCH;
}

/* A record that is not a span stands for one instruction. */
static inline uint64_t record_lengths(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_SPAN ? record->lengths : 1;
}

#define for_each_address(at, record)                                                   \
    for (uint64_t at = (record)->address, lengths_ = record_lengths(record); lengths_; \
         (at) += lengths_ & 15, lengths_ >>= 4)

static inline uint64_t for_all_instructions(uint8_t traits) {
    return traits * UINT64_C(0x0101010101010101);
}

static inline uint64_t record_traits(const struct engine_record *record, const struct event_set *events) {
    return record->traits & for_all_instructions(events->traits);
}

/* How many of the instructions have the trait. The product gathers a bit of each byte in the highest. */
static inline uint32_t count_trait(uint64_t traits, uint8_t trait) {
    return (uint32_t)((traits / trait & for_all_instructions(1)) * for_all_instructions(1) >> 56);
}

static inline uint32_t miss_counter_count(uint64_t traits) {
    return 2 * (count_trait(traits, ENGINE_FETCHES) + count_trait(traits, ENGINE_READS) +
                count_trait(traits, ENGINE_WRITES)) +
           count_trait(traits, ENGINE_BRANCHES) + count_trait(traits, ENGINE_JUMPS_INDIRECTLY);
}

/* Goes through the instructions of a span, an extra or an events record. */
struct cost_walk {
    const struct event_set *events;
    const int64_t *values; /* those not yet used */
    uint64_t traits;
    int64_t count, instructions;
    bool has_vector;
};

static inline struct cost_walk cost_walk_of(const struct engine_record *record, const int64_t *values,
                                            const struct event_set *events) {
    if (record->kind == ENGINE_RECORD_EVENTS)
        return (struct cost_walk){events, values, .has_vector = true};
    int64_t weight = record->kind == ENGINE_RECORD_EXTRA ? (int64_t)record->weight : 1;
    return (struct cost_walk){events, values + 1, record_traits(record, events), values[0], values[0] * weight, false};
}

static inline void cost_walk_add_misses(struct cost_walk *walk, enum engine_event first_level, int sign,
                                        int64_t *costs) {
    costs[walk->events->columns[first_level]] += sign * *walk->values++;
    costs[walk->events->columns[first_level + ENGINE_ILMR - ENGINE_I1MR]] += sign * *walk->values++;
}

/* Adds the costs of the next instruction, times 1 or -1. */
__attribute__((always_inline)) static inline void cost_walk_add(struct cost_walk *walk, int sign, int64_t *costs) {
    const uint8_t *columns = walk->events->columns;
    for (uint32_t column = 0; walk->has_vector && column < walk->events->count; column++)
        costs[column] += sign * walk->values[column];
    costs[0] += sign * walk->instructions;
    uint8_t traits = (uint8_t)walk->traits;
    walk->traits >>= 8;
    if (!traits)
        return;
    costs[columns[ENGINE_DR]] += sign * walk->count * engine_trait_weight(traits, ENGINE_DR);
    costs[columns[ENGINE_DW]] += sign * walk->count * engine_trait_weight(traits, ENGINE_DW);
    costs[columns[ENGINE_BC]] += sign * walk->count * engine_trait_weight(traits, ENGINE_BC);
    costs[columns[ENGINE_BI]] += sign * walk->count * engine_trait_weight(traits, ENGINE_BI);
    costs[columns[ENGINE_GE]] += sign * walk->count * engine_trait_weight(traits, ENGINE_GE);
    if (traits & ENGINE_FETCHES)
        cost_walk_add_misses(walk, ENGINE_I1MR, sign, costs);
    if (traits & ENGINE_READS)
        cost_walk_add_misses(walk, ENGINE_D1MR, sign, costs);
    if (traits & ENGINE_WRITES)
        cost_walk_add_misses(walk, ENGINE_D1MW, sign, costs);
    if (traits & ENGINE_BRANCHES)
        costs[columns[ENGINE_BCM]] += sign * *walk->values++;
    if (traits & ENGINE_JUMPS_INDIRECTLY)
        costs[columns[ENGINE_BIM]] += sign * *walk->values++;
}
