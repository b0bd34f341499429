#include "collect/exact/counts.h"

/* Newest log first, each up to where its child took over. */
#define for_each_log(part, end, log) \
    for (const struct code_log *part = (log); part; (end) = part->first_record, part = part->parent)

static int64_t counter_value(const struct code_log *log, const int64_t *counters, uint32_t counter) {
    bool is_valid =
        counter >= ENGINE_HEADER_COUNTERS && counter < engine_counter_file_size(log->capacity) / sizeof *counters;
    return is_valid ? __atomic_load_n(&counters[counter], __ATOMIC_RELAXED) : 0;
}

static bool is_edge(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_CALL || record->kind == ENGINE_RECORD_ROOT;
}

/* A record that is not a span stands for one instruction. */
static uint64_t lengths_of(const struct engine_record *record) {
    return record->kind == ENGINE_RECORD_SPAN ? record->lengths : 1;
}

uint64_t counts_request_places(const struct code_log *log, uint64_t first, const int64_t *counters,
                               struct places *places) {
    uint64_t length = code_log_length(log), end = length;
    for_each_log(part, end, log) {
        for (uint64_t index = first > part->first_record ? first : part->first_record; index < end; index++) {
            const struct engine_record *record = &part->shared->records[index];
            if (!counter_value(log, counters, record->counter) && !counter_value(log, counters, record->cost_counter))
                continue;
            uint64_t address = record->address;
            for (uint64_t lengths = lengths_of(record); lengths; address += lengths & 15, lengths >>= 4)
                places_request(places, record->object, address);
            if (is_edge(record))
                places_request(places, record->target_object, record->target);
        }
    }
    return length;
}

struct reader {
    const struct code_log *log;
    const int64_t *counters;
    struct places *places;
    struct tally *tally;
    int64_t total;
};

static void read_instructions(struct reader *reader, const struct engine_record *record) {
    int64_t executions = counter_value(reader->log, reader->counters, record->counter);
    if (!executions)
        return;
    if (record->kind == ENGINE_RECORD_EXTRA)
        executions *= (int64_t)record->weight;
    uint64_t address = record->address;
    for (uint64_t lengths = lengths_of(record); lengths; address += lengths & 15, lengths >>= 4) {
        /* Only a thread that is still running can have reached an instruction since its places were resolved. */
        location_id location = places_location(reader->places, record->object, address);
        if (location)
            sums_add(&reader->tally->self, location, executions);
        reader->total += location ? executions : 0;
    }
}

static void read_edge(struct reader *reader, const struct engine_record *record) {
    int64_t count = counter_value(reader->log, reader->counters, record->counter);
    int64_t cost = counter_value(reader->log, reader->counters, record->cost_counter);
    if (!count && !cost)
        return;
    if (cost < 0)
        cost += ENGINE_TOTAL_BIAS + reader->total;
    cost = cost < 0 ? 0 : cost > reader->total ? reader->total : cost;
    location_id site = places_location(reader->places, record->object, record->address);
    location_id target = places_location(reader->places, record->target_object, record->target);
    if (!site || !target)
        return;
    sums_add(&reader->tally->inclusive, reader->places->profile->locations.items[target].function, cost);
    if (record->kind == ENGINE_RECORD_CALL)
        tally_add_call(reader->tally, site, target, count, cost);
}

static void read_records(struct reader *reader, uint64_t end, bool wants_edges) {
    for_each_log(part, end, reader->log) {
        for (const struct engine_record *record = part->shared->records + part->first_record;
             record < part->shared->records + end; record++)
            if (is_edge(record) == wants_edges)
                (wants_edges ? read_edge : read_instructions)(reader, record);
    }
}

int64_t counts_read(const struct code_log *log, const int64_t *counters, struct places *places, struct tally *tally) {
    uint64_t length = counts_request_places(log, 0, counters, places);
    places_resolve(places);
    struct reader reader = {log, counters, places, tally, 0};
    read_records(&reader, length, false);
    read_records(&reader, length, true);
    return reader.total;
}
