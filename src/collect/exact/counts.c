#include "collect/exact/counts.h"

static void request_context(const struct image *image, uint32_t context, struct places *places) {
    for (const struct engine_record *link; (link = context_definition(image->log, context)); context = link->context)
        if (link->object != ENGINE_ANONYMOUS_OBJECT)
            places_request(places, link->object, link->address);
}

static void request_record(struct image *image, const struct engine_record *record, uint64_t index,
                           struct places *places) {
    if (index / 64 >= image->requested_records.count)
        array_resize(&image->requested_records, index / 64 + 1);
    uint64_t *bits = &image->requested_records.items[index / 64], bit = UINT64_C(1) << index % 64;
    if (*bits & bit)
        return;
    *bits |= bit;
    if (record->object != ENGINE_ANONYMOUS_OBJECT)
        for_each_address (address, record)
            places_request(places, record->object, address);
    if ((record_is_edge(record) || record_is_jump(record)) && record->target_object != ENGINE_ANONYMOUS_OBJECT)
        places_request(places, record->target_object, record->target);
    request_context(image, record->context, places);
    request_context(image, record->target_context, places);
}

static bool has_counted(const struct counter_file *file, uint32_t counter) {
    return counter >= ENGINE_HEADER_COUNTERS && counter < file->size / sizeof(int64_t) &&
           __atomic_load_n((const int64_t *)file->header + counter, __ATOMIC_RELAXED);
}

void counts_request_new_places(struct image *image, struct places *places) {
    /* This fills in the pages that a thread has not touched, and most threads run the same code. */
    enum { THREADS_LOOKED_AT = 4 };
    const struct code_log *log = image->log;
    uint64_t first = image->records_seen > log->first_record ? image->records_seen : log->first_record;
    image->records_seen = code_log_length(log);
    struct counter_file file;
    for (size_t thread = 0; thread < THREADS_LOOKED_AT && image_thread(image, thread, &file); thread++) {
        for (uint64_t index = first; index < image->records_seen; index++) {
            const struct engine_record *record = &log->shared->records[index];
            if (record->kind == ENGINE_RECORD_SPAN && record->object == ENGINE_ANONYMOUS_OBJECT)
                generated_code_expect(image);
            if (has_counted(&file, record->counter))
                request_record(image, record, index, places);
        }
    }
}

void counts_request_places(const struct account *account, struct places *places) {
    array_for_each (thread, &account->threads)
        array_for_each (stretch, &thread->stretches)
            array_for_each (amount, &stretch->amounts.list)
                request_record(account->image, amount->record, amount->index, places);
}

static void add_instructions(const struct engine_record *record, const int64_t *values, struct locating *locating,
                             struct tally *tally) {
    struct cost_walk walk = cost_walk_of(record, values, &locating->generated.image->events), again = walk;
    for_each_address (address, record) {
        location_id location = locate(locating, record->object, address, record->context);
        cost_walk_add(&walk, 1, sums_row(&tally->self, location));
        cost_walk_add(&again, -1,
                      sums_row(&tally->below, locating->generated.profile->locations.items[location].function));
    }
}

static void add_edge(const struct engine_record *record, const int64_t *values, struct locating *locating,
                     struct tally *tally) {
    uint32_t width = locating->generated.image->events.count;
    location_id target = locate(locating, record->target_object, record->target, record->target_context);
    bool is_named =
        record->target_object == ENGINE_ANONYMOUS_OBJECT && generated_code_is_named(&locating->generated, target);
    const int64_t *costs = values + 1 + (is_named ? width : 0);
    add_costs(sums_row(&tally->below, locating->generated.profile->locations.items[target].function), costs, width);
    if (record->kind != ENGINE_RECORD_CALL)
        return;
    int64_t *call =
        edges_row(&tally->edges[EDGE_CALL], locate(locating, record->object, record->address, record->context), target);
    add_costs(call, costs, width);
    call[width] += values[0];
}

static void add_jump(const struct engine_record *record, const int64_t *values, struct locating *locating,
                     struct tally *tally) {
    location_id site = locate(locating, record->object, record->address, record->context);
    location_id target = locate(locating, record->target_object, record->target, record->target_context);
    int64_t *jump =
        edges_row(&tally->edges[record->kind == ENGINE_RECORD_BRANCH ? EDGE_BRANCH : EDGE_JUMP], site, target);
    jump[JUMP_TAKEN] += values[0] - values[1];
    jump[JUMP_UNTAKEN] += values[1];
}

void counts_add(const struct amounts *amounts, struct locating *locating, struct tally *tally) {
    array_for_each (amount, &amounts->list) {
        const int64_t *values = amount_values(amounts, amount);
        if (record_is_edge(amount->record))
            add_edge(amount->record, values, locating, tally);
        else if (record_is_jump(amount->record))
            add_jump(amount->record, values, locating, tally);
        else
            add_instructions(amount->record, values, locating, tally);
    }
}
