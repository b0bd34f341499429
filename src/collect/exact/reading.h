/* What one thread's counters stand at, record by record. Any stretch of a run is the difference of two readings. */
#pragma once

#include "base/array.h"
#include "collect/exact/code_log.h"
#include "collect/exact/counter_file.h"

struct amount {
    const struct engine_record *record;
    uint64_t index; /* of the record */
    int64_t count;
    int64_t cost, generated_cost; /* with an open call's cost so far */
};

/* In the order of the log, without those that are all zeros. */
typedef ARRAY(struct amount) amount_list;

struct reading {
    amount_list amounts;
    int64_t instructions;
    bool is_blurred; /* the thread moved on while it was read */
};

struct reading reading_take(const struct code_log *log, const struct counter_file *file);

amount_list amounts_since(const amount_list *now, const amount_list *before);

static inline bool record_is_edge(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_CALL || record->kind == ENGINE_RECORD_ROOT;
}

/* A record that is not a span stands for one instruction. */
static inline uint64_t record_lengths(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_SPAN ? record->lengths : 1;
}

#define for_each_address(at, record)                                                   \
    for (uint64_t at = (record)->address, lengths_ = record_lengths(record); lengths_; \
         (at) += lengths_ & 15, lengths_ >>= 4)
