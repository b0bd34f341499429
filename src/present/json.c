#include "present/json.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/csv.h"

enum { SCHEMA = 1 };

/* ASCII keeps the C1 control characters away from a terminal. */
static const size_t dump_flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);

json_t *text_value(const char *bytes) {
    CLEANUP_FREE char *text = text_valid_utf8(bytes);
    return allocated(json_string(text));
}

json_t *texts_value(const text_list *texts) {
    json_t *array = allocated(json_array());
    array_for_each (text, texts)
        append_value(array, text_value(*text));
    return array;
}

json_t *string_or_null(const struct profile *profile, string_id id) {
    return id ? text_value(profile_text(profile, id)) : json_null();
}

json_t *count_or_null(int64_t count) {
    return count == ABSENT ? json_null() : json_integer(count);
}

json_t *positive_or_null(uint64_t number) {
    return number && number <= INT64_MAX ? json_integer((json_int_t)number) : json_null();
}

/* As text, because many JSON readers round numbers to 53 bits. */
json_t *address_or_null(uint64_t address) {
    return address ? json_sprintf("0x%" PRIx64, address) : json_null();
}

json_t *costs_value(const struct profile *profile, const int64_t *costs) {
    json_t *object = allocated(json_object());
    for (event_id id = 0; id < profile->events.count; id++) {
        const struct event *event = &profile->events.items[id];
        if (costs[id] == ABSENT)
            continue;
        CLEANUP_FREE char *name = text_valid_utf8(profile_text(profile, event->name));
        json_t *cost = event->scale == 1 ? json_integer(costs[id]) : json_real((double)costs[id] / event->scale);
        set_value(object, name, cost);
    }
    return object;
}

/* Takes over the value. */
static void print_value(FILE *stream, const char *before, json_t *value) {
    CLEANUP_FREE char *text = allocated(json_dumps(value, dump_flags));
    fprintf(stream, "%s%s", before, text);
    json_decref(value);
}

void append_value(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0)
        out_of_memory();
}

void set_value(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0)
        out_of_memory();
}

json_t *object_value(const struct member *members, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        if (members[i].value)
            set_value(object, members[i].key, members[i].value);
    return object;
}

static json_t *caches_value(const struct profile *profile, run_id run) {
    json_t *caches = allocated(json_array());
    array_for_each (cache, &profile->caches)
        if (cache->run == run)
            append_value(caches,
                         OBJECT_VALUE({"name", string_or_null(profile, cache->name)},
                                      {"size", positive_or_null(cache->size)}, {"ways", json_integer(cache->ways)},
                                      {"line", json_integer(cache->line)}));
    return caches;
}

static json_t *run_value(const struct profile *profile, const struct run *run) {
    return OBJECT_VALUE(
        {"command", string_or_null(profile, run->command)}, {"start_time", positive_or_null(run->start_time / SECOND)},
        {"host", string_or_null(profile, run->host)}, {"cpu", string_or_null(profile, run->cpu)},
        {"collector", string_or_null(profile, run->collector)}, {"sampler", string_or_null(profile, run->sampler)},
        {"interval", positive_or_null(run->interval)},
        {"caches", profile->caches.count ? caches_value(profile, run - profile->runs.items) : NULL});
}

static json_t *sampling_value(const struct sampling *sampling) {
    return OBJECT_VALUE(
        {"samples", json_integer(sampling->samples)}, {"complete", json_integer(sampling->by_quality[STACK_COMPLETE])},
        {"inferred", json_integer(sampling->by_quality[STACK_INFERRED])},
        {"guessed", json_integer(sampling->by_quality[STACK_GUESSED])},
        {"cut", json_integer(sampling->by_quality[STACK_CUT])},
        {"missing", json_integer(sampling->by_quality[STACK_MISSING])}, {"lost", count_or_null(sampling->lost)},
        {"sampled_cpu", json_integer(sampling->sampled_cpu)}, {"stackless_cpu", json_integer(sampling->stackless_cpu)},
        {"kernel_total_cpu", count_or_null(sampling->kernel_total)});
}

void document_member(struct document *document, const char *key, json_t *value) {
    if (document->report->csv_keys) {
        json_decref(value);
        return;
    }
    fprintf(document->stream, ", \"%s\": ", key);
    print_value(document->stream, "", value);
}

struct document document_open(const struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    struct document document = {.stream = stream, .report = report};
    if (report->csv_keys) {
        print_csv_titles(report, report->csv_keys, stream);
        return document;
    }
    json_t *events = json_array();
    array_for_each (event, &profile->events)
        append_value(events, string_or_null(profile, event->name));
    json_t *runs = json_array();
    for (size_t run = 1; run < profile->runs.count; run++)
        append_value(runs, run_value(profile, &profile->runs.items[run]));
    print_value(stream, "{\"schema\": ", json_integer(SCHEMA));
    document_member(&document, "runs", runs);
    if (report->sampling.recorded)
        document_member(&document, "sampling", sampling_value(&report->sampling));
    document_member(&document, "events", events);
    document_member(&document, "totals", costs_value(profile, report->flat.totals));
    document_member(&document, "warnings", texts_value(&report->warnings));
    return document;
}

void document_row(struct document *document, json_t *row) {
    if (document->report->csv_keys) {
        print_csv_row(document->report, document->report->csv_keys, row, document->stream);
        json_decref(row);
        return;
    }
    print_value(document->stream, document->rows++ ? ",\n" : ", \"rows\": [\n", row);
}

void document_close(struct document *document) {
    if (!document->report->csv_keys)
        fprintf(document->stream, "%s\n]}\n", document->rows ? "" : ", \"rows\": [");
}
