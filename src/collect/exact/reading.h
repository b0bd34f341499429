/* What one thread's counters stand at, record by record. Any stretch of a run is the difference of two readings. */
#pragma once

#include "base/array.h"
#include "collect/exact/code_log.h"
#include "collect/exact/counter_file.h"
#include "collect/exact/records.h"

struct amount {
    const struct engine_record *record;
    uint64_t index : 25; /* of the record */
    uint64_t value_count : 7;
    uint64_t first_value : 32;
};

/* In the order of the log, without those that are all zeros. Costs include an open call's so far. The program can
 * change a record after it was read, so there is room for RECORD_MOST_VALUES from each amount's first. */
struct amounts {
    ARRAY(struct amount) list;
    ARRAY(int64_t) values;
};

struct reading {
    struct amounts amounts;
    int64_t totals[ENGINE_EVENTS]; /* by column */
    bool is_blurred;               /* the thread moved on while it was read */
};

struct reading reading_take(const struct code_log *log, const struct counter_file *file,
                            const struct event_set *events);

struct amounts amounts_since(const struct amounts *now, const struct amounts *before);
void amounts_deinit(struct amounts *amounts);

static inline int64_t *amount_values(const struct amounts *amounts, const struct amount *amount) {
    return amounts->values.items + amount->first_value;
}
