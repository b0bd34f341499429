/* What the views' JSON shares. Rows are printed one at a time, a line each, so that no tree of the whole is ever built.
 * Every function that is given a value takes it over. */
#pragma once

#include <jansson.h>

#include "present/report.h"

json_t *text_value(const char *bytes);
json_t *texts_value(const text_list *texts);
json_t *string_or_null(const struct profile *profile, string_id id);
json_t *count_or_null(int64_t count);
json_t *positive_or_null(uint64_t number);
json_t *address_or_null(uint64_t address);
json_t *costs_value(const struct profile *profile, const int64_t *costs);
json_t *flat_row_value(const struct report *report, const struct flat_row *row);

void append_value(json_t *array, json_t *value);
void set_value(json_t *object, const char *key, json_t *value);

struct member {
    const char *key;
    json_t *value; /* NULL leaves the key out */
};

json_t *object_value(const struct member *members, size_t count);

/* Takes members: OBJECT_VALUE({"key", value}, ...) */
#define OBJECT_VALUE(...)                               \
    ({                                                  \
        const struct member members_[] = {__VA_ARGS__}; \
        object_value(members_, LENGTH_OF(members_));    \
    })

struct document {
    FILE *stream;
    size_t rows;
    const struct report *report;
};

/* Prints the keys that every view has. A view's own keys go next, and then its rows. As CSV, there are only rows. */
struct document document_open(const struct report *report, FILE *stream);
void document_member(struct document *document, const char *key, json_t *value);
void document_row(struct document *document, json_t *row);
void document_close(struct document *document);
