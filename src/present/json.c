/* The views as JSON. Rows are printed one at a time, a line each, so that no tree of the whole is ever built. */
#include <inttypes.h>
#include <jansson.h>

#include "analyse/sites.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/views.h"

enum { SCHEMA = 1 };

/* ASCII keeps the C1 control characters away from a terminal. */
static const size_t dump_flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);

static json_t *text_value(const char *bytes) {
    CLEANUP_FREE char *text = text_valid_utf8(bytes);
    return allocated(json_string(text));
}

static json_t *string_or_null(const struct profile *profile, string_id id) {
    return id ? text_value(profile_text(profile, id)) : json_null();
}

static json_t *count_or_null(int64_t count) {
    return count == ABSENT ? json_null() : json_integer(count);
}

static json_t *positive_or_null(uint64_t number) {
    return number && number <= INT64_MAX ? json_integer((json_int_t)number) : json_null();
}

/* As text, because many JSON readers round numbers to 53 bits. */
static json_t *address_or_null(uint64_t address) {
    return address ? json_sprintf("0x%" PRIx64, address) : json_null();
}

static json_t *costs_value(const struct profile *profile, const int64_t *costs) {
    json_t *object = allocated(json_object());
    for (event_id id = 0; id < profile->events.count; id++) {
        const struct event *event = &profile->events.items[id];
        if (costs[id] == ABSENT)
            continue;
        CLEANUP_FREE char *name = text_valid_utf8(profile_text(profile, event->name));
        json_t *cost = event->scale == 1 ? json_integer(costs[id]) : json_real((double)costs[id] / event->scale);
        if (json_object_set_new(object, name, cost) != 0)
            out_of_memory();
    }
    return object;
}

/* Takes over the value. */
static void print_value(FILE *stream, const char *before, json_t *value) {
    CLEANUP_FREE char *text = allocated(json_dumps(value, dump_flags));
    fprintf(stream, "%s%s", before, text);
    json_decref(value);
}

static void append(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0)
        out_of_memory();
}

static void print_opening(const struct report *report, FILE *stream) {
    const struct profile *profile = report->profile;
    json_t *events = json_array();
    array_for_each (event, &profile->events)
        append(events, string_or_null(profile, event->name));
    json_t *warnings = json_array();
    array_for_each (warning, &report->warnings)
        append(warnings, text_value(*warning));
    print_value(stream, "{\"schema\": ", json_integer(SCHEMA));
    print_value(stream, ", \"events\": ", events);
    print_value(stream, ", \"totals\": ", costs_value(profile, report->flat.totals));
    print_value(stream, ", \"warnings\": ", warnings);
    fputs(", \"rows\": [", stream);
}

static void print_closing(FILE *stream) {
    fputs("\n]}\n", stream);
}

struct member {
    const char *key;
    json_t *value;
};

static json_t *object_value(const struct member *members, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        if (json_object_set_new(object, members[i].key, members[i].value) != 0)
            out_of_memory();
    return object;
}

static json_t *flat_row_value(const struct profile *profile, const struct flat_row *row) {
    const struct function *function = &profile->functions.items[row->function];
    const struct member members[] = {
        {"name", text_value(function_name(profile, row->function))},
        {"symbol", string_or_null(profile, function->symbol)},
        {"object", string_or_null(profile, profile->objects.items[function->object].path)},
        {"file", string_or_null(profile, function->file)},
        {"line", positive_or_null(function->line)},
        {"calls", count_or_null(row->calls)},
        {"self", costs_value(profile, row->self)},
        {"inclusive", costs_value(profile, row->inclusive)},
        {"id", json_integer(row->function)},
        {"address", address_or_null(function->address)},
        {"size", positive_or_null(function->size)},
    };
    return object_value(members, LENGTH_OF(members));
}

void print_flat_json(struct report *report, FILE *stream) {
    if (report->profile->events.count)
        flat_sort(&report->flat, report->event, BY_SELF);
    print_opening(report, stream);
    size_t printed = 0;
    array_for_each (row, &report->flat.rows)
        if (report_shows(report, row->function) && !ferror(stream))
            print_value(stream, printed++ ? ",\n" : "\n", flat_row_value(report->profile, row));
    print_closing(stream);
}

static json_t *site_value(const struct profile *profile, const struct site *site) {
    const struct member members[] = {
        {"caller", text_value(function_name(profile, site->function))},
        {"callee", text_value(function_name(profile, site->callee))},
        {"file", string_or_null(profile, site->file)},
        {"line", positive_or_null(site->line)},
        {"calls", count_or_null(site->calls)},
        {"inclusive", costs_value(profile, site->costs)},
        {"caller_id", json_integer(site->function)},
        {"callee_id", json_integer(site->callee)},
        {"address", address_or_null(site->address)},
    };
    return object_value(members, LENGTH_OF(members));
}

void print_graph_json(struct report *report, FILE *stream) {
    CLEANUP_SITES struct sites sites;
    sites_init(&sites, report->profile, CALLS_BY_ADDRESS);
    if (report->profile->events.count)
        sites_sort(&sites, report->event);
    print_opening(report, stream);
    size_t printed = 0;
    array_for_each (site, &sites.rows)
        if ((report_shows(report, site->function) || report_shows(report, site->callee)) && !ferror(stream))
            print_value(stream, printed++ ? ",\n" : "\n", site_value(report->profile, site));
    print_closing(stream);
}
