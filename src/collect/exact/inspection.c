#include "collect/exact/inspection.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"

struct open_call {
    const struct engine_record *record;
    int64_t count;
    function_id caller, callee;
    size_t depth;
};

typedef ARRAY(struct open_call) call_list;

/* Only the call that opened a function's outermost activation has a negative cost counter. */
static call_list find_open_calls(const struct image *image, const struct counter_file *file) {
    struct reading reading = reading_take(image->log, file, &image->events);
    const int64_t *counters = (const int64_t *)file->header;
    call_list calls = {0};
    array_for_each (amount, &reading.amounts.list) {
        uint32_t cost = amount->record->cost_counter;
        if (record_is_edge(amount->record) && cost >= ENGINE_HEADER_COUNTERS && cost < file->size / sizeof *counters &&
            __atomic_load_n(&counters[cost], __ATOMIC_RELAXED) < -ENGINE_TOTAL_BIAS / 2)
            array_push(&calls, (struct open_call){amount->record, .count = *amount_values(&reading.amounts, amount)});
    }
    amounts_deinit(&reading.amounts);
    return calls;
}

static function_id function_at(struct places *places, uint32_t object, uint64_t address) {
    places_request(places, object, address);
    places_resolve(places);
    return places->profile->locations.items[places_location(places, object, address)].function;
}

static const struct open_call *find_opener(const call_list *calls, const struct open_call *call) {
    array_for_each (other, calls)
        if (other != call && other->callee == call->caller && call->record->kind == ENGINE_RECORD_CALL)
            return other;
    return NULL;
}

static int compare_depths(const void *left, const void *right) {
    return COMPARE(((const struct open_call *)right)->depth, ((const struct open_call *)left)->depth);
}

static void print_calls(FILE *stream, struct places *places, call_list *calls) {
    array_for_each (call, calls) {
        if (call->record->kind == ENGINE_RECORD_CALL)
            call->caller = function_at(places, call->record->object, call->record->address);
        call->callee = function_at(places, call->record->target_object, call->record->target);
    }
    array_for_each (call, calls)
        for (const struct open_call *outer = call; call->depth < calls->count && (outer = find_opener(calls, outer));)
            call->depth++;
    array_sort(calls, compare_depths);
    array_for_each (call, calls) {
        string_id name = places->profile->functions.items[call->callee].name;
        CLEANUP_FREE char *text = text_printable(name ? profile_text(places->profile, name) : "[generated code]");
        fprintf(stream, "   [%2td]  %s", call - calls->items, text);
        if (call->record->kind == ENGINE_RECORD_CALL)
            fprintf(stream, " (%" PRId64 " x)", call->count);
        fputc('\n', stream);
    }
    if (!calls->count)
        fputs("   (no counted call is open)\n", stream);
}

void print_backtraces(FILE *stream, struct harvest *harvest, struct image *image) {
    struct counter_file file;
    for (size_t index = 0; image_thread(image, index, &file); index++) {
        CLEANUP_ARRAY call_list calls = find_open_calls(image, &file);
        if (index && !calls.count)
            continue;
        fprintf(stream, "\n  Frame: Backtrace for Thread %zu\n", index + 1);
        print_calls(stream, &harvest->places, &calls);
    }
}

static void add_amounts(const struct amounts *amounts, const struct event_set *events, int64_t *totals) {
    array_for_each (amount, &amounts->list) {
        if (record_is_edge(amount->record) || record_is_jump(amount->record))
            continue;
        struct cost_walk walk = cost_walk_of(amount->record, amount_values(amounts, amount), events);
        for_each_address (address, amount->record)
            cost_walk_add(&walk, 1, totals);
    }
}

void print_open_totals(FILE *stream, struct harvest *harvest, struct image *image) {
    const struct profile *profile = harvest->ledger.profile;
    array_for_each (event, &profile->events)
        fprintf(stream, "%s%s", event == profile->events.items ? "" : " ", profile_text(profile, event->name));
    CLEANUP(account_deinit) struct account account;
    account_init(&account, image);
    array_for_each (thread, &account.threads) {
        int64_t totals[ENGINE_EVENTS] = {0};
        array_for_each (stretch, &thread->stretches)
            if (stretch->part == OPEN_PART)
                add_amounts(&stretch->amounts, &image->events, totals);
        fprintf(stream, "\n%td", thread - account.threads.items + 1);
        for (uint32_t column = 0; column < image->events.count; column++)
            fprintf(stream, " %" PRId64, totals[column]);
    }
}

uint64_t count_executed_blocks(struct image *image) {
    uint64_t first = image->log->capacity, end = image->log->shared->block_counters_end, sum = 0;
    uint64_t count = end > first && end <= 2 * first ? end - first : 0;
    struct counter_file file;
    for (size_t index = 0; count && image_thread(image, index, &file); index++) {
        CLEANUP_FREE int64_t *values = must_calloc(count, sizeof *values);
        counter_file_copy(&file, first, count, values);
        for (uint64_t i = 0; i < count; i++)
            sum += (uint64_t)values[i];
    }
    return sum;
}
