#include "collect/exact/counts.h"

static void request_record(const struct engine_record *record, struct places *places) {
    if (record->object != ENGINE_ANONYMOUS_OBJECT)
        for_each_address (address, record)
            places_request(places, record->object, address);
    if (record_is_edge(record) && record->target_object != ENGINE_ANONYMOUS_OBJECT)
        places_request(places, record->target_object, record->target);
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
                request_record(record, places);
        }
    }
}

void counts_request_places(const struct account *account, struct places *places) {
    array_for_each (thread, &account->threads)
        array_for_each (stretch, &thread->stretches)
            array_for_each (amount, &stretch->amounts)
                request_record(amount->record, places);
}

static location_id locate(struct places *places, struct generated_code *generated, uint32_t object, uint64_t address) {
    location_id location = object == ENGINE_ANONYMOUS_OBJECT ? 0 : places_location(places, object, address);
    return location ?: generated_code_locate(generated, address);
}

void counts_add(const amount_list *amounts, struct places *places, struct generated_code *generated,
                struct tally *tally) {
    const struct profile *profile = generated->profile;
    array_for_each (amount, amounts) {
        const struct engine_record *record = amount->record;
        if (!record_is_edge(record)) {
            for_each_address (address, record) {
                location_id location = locate(places, generated, record->object, address);
                sums_add(&tally->self, location, amount->count);
                sums_add(&tally->below, profile->locations.items[location].function, -amount->count);
            }
            continue;
        }
        location_id target = locate(places, generated, record->target_object, record->target);
        bool is_named = record->target_object == ENGINE_ANONYMOUS_OBJECT && generated_code_is_named(generated, target);
        int64_t cost = is_named ? amount->generated_cost : amount->cost;
        sums_add(&tally->below, profile->locations.items[target].function, cost);
        if (record->kind == ENGINE_RECORD_CALL)
            tally_add_call(tally, locate(places, generated, record->object, record->address), target, amount->count,
                           cost);
    }
}
