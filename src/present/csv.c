#include "present/csv.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static bool is_by_event(const char *key) {
    return strcmp(key, "self") == 0 || strcmp(key, "inclusive") == 0 || strcmp(key, "samples") == 0;
}

/* A spreadsheet takes what follows an apostrophe as text. Tabs and returns, which also begin formulas, are escaped. */
static void print_text(const char *bytes, FILE *stream) {
    CLEANUP_FREE char *text = text_printable(bytes);
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", stream);
    for (const char *place = text; *place; place++) {
        if (*place == '"')
            fputc('"', stream);
        fputc(*place, stream);
    }
    fputc('"', stream);
}

static void print_cell(const json_t *value, FILE *stream) {
    if (json_is_string(value))
        print_text(json_string_value(value), stream);
    else if (value && !json_is_null(value))
        json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

/* With no row, prints the titles. */
static void print_line(const struct report *report, const char *const *keys, const json_t *row, FILE *stream) {
    const struct profile *profile = report->profile;
    const char *separator = "";
    for (const char *const *key = keys; *key; key++) {
        bool by_event = is_by_event(*key);
        for (size_t i = 0; i < (by_event ? report->beside.count + (profile->events.count > 0) : 1); i++) {
            fputs(separator, stream);
            separator = ",";
            const json_t *value = json_object_get(row, *key);
            CLEANUP_FREE char *event = NULL;
            if (by_event) {
                event_id id = i ? report->beside.items[i - 1] : report->event;
                event = text_valid_utf8(profile_text(profile, profile->events.items[id].name));
                value = json_object_get(value, event);
            }
            CLEANUP_FREE char *title = row ? NULL : must_asprintf("%s%s%s", *key, event ? "_" : "", event ?: "");
            if (title)
                print_text(title, stream);
            else
                print_cell(value, stream);
        }
    }
    fputc('\n', stream);
}

void print_csv_titles(const struct report *report, const char *const *keys, FILE *stream) {
    print_line(report, keys, NULL, stream);
}

void print_csv_row(const struct report *report, const char *const *keys, const json_t *row, FILE *stream) {
    print_line(report, keys, row, stream);
}
