#include "store/decode.h"

#include <inttypes.h>
#include <string.h>

#include "profile/builder.h"

static struct error *decode_strings(const Tacho__Frame *frame, struct profile *profile) {
    if (frame->first != profile->strings.entries.count || frame->rows != frame->strings->n_text)
        return error_create("its strings are out of sequence");
    for (size_t i = 0; i < frame->rows; i++) {
        ProtobufCBinaryData text = frame->strings->text[i];
        if (!text.len || text.len > PROFILE_MAX_STRING || memchr(text.data, '\0', text.len) ||
            interner_add(&profile->strings, text.data, text.len) != frame->first + i)
            return error_create("string %zu is empty, too long or repeated, or holds a NUL", frame->first + i);
    }
    return NULL;
}

static uint64_t difference_at(const int64_t *differences, size_t count, size_t index) {
    return index < count ? differences[index] : 0;
}

static struct error *decode_column(Tacho__Frame *frame, const struct table *table, const struct column *column,
                                   struct profile *profile) {
    struct wire_column wire = wire_column(*wire_body(frame), column);
    if (*wire.count > frame->rows)
        return error_create("column %s is longer than its frame", column->name);
    uint64_t value = 0;
    for (size_t i = 0; i < frame->rows; i++) {
        value += difference_at(*wire.differences, *wire.count, i);
        if (column->size == sizeof(uint32_t) && value > UINT32_MAX)
            return error_create("column %s has a value past 32 bits", column->name);
        column_set(column, table_row(table, profile, frame->first + i), value);
    }
    return NULL;
}

static struct error *decode_costs(const Tacho__Frame *frame, const Tacho__Costs *message, const struct table *table,
                                  struct profile *profile) {
    struct cost_columns *costs = table_costs(table, profile);
    if (!costs || message->event >= profile->events.count || message->n_values > frame->rows ||
        costs->by_event[message->event].count > frame->first)
        return error_create("the costs of event %" PRIu32 " do not fit its rows", message->event);
    uint64_t value = 0;
    for (size_t i = 0; i < frame->rows; i++) {
        value += difference_at(message->values, message->n_values, i);
        cost_columns_append(costs, message->event, frame->first + i, (int64_t)value);
    }
    return NULL;
}

static struct error *decode_table(Tacho__Frame *frame, const struct table *table, struct profile *profile) {
    struct any_array *rows = table_rows(table, profile);
    size_t end = (size_t)frame->first + frame->rows;
    if (table->editable ? frame->first == 0 || frame->first > rows->count : frame->first != rows->count)
        return error_create("its rows are out of sequence");
    if (table == &profile_tables[TABLE_EVENTS] && end > PROFILE_MAX_EVENTS)
        return error_create("there are more than the limit of %d", PROFILE_MAX_EVENTS);
    if (frame->n_costs > profile->events.count)
        return error_create("it has costs of events that do not exist");
    if (end > rows->count)
        any_array_resize(rows, end, table->row_size);
    for_each_column (column, table)
        TRY(decode_column(frame, table, column, profile));
    for (size_t i = 0; i < frame->n_costs; i++)
        TRY(decode_costs(frame, frame->costs[i], table, profile));
    return NULL;
}

struct error *decode_frame(Tacho__Frame *frame, struct profile *profile) {
    if (frame->rows > STORE_MAX_FRAME_ROWS)
        return error_create("it has more than the limit of %d rows", STORE_MAX_FRAME_ROWS);
    if (frame->body_case == TACHO__FRAME__BODY_STRINGS)
        return decode_strings(frame, profile);
    for_each_table (table)
        if (frame->body_case == wire_table(table)->id)
            return error_wrap(decode_table(frame, table, profile), "%s", table->name);
    return frame_has_unknown_fields(frame) ? NULL : error_create("it holds nothing");
}

bool frame_has_unknown_fields(Tacho__Frame *frame) {
    return frame->base.n_unknown_fields || (frame->body_case && (*wire_body(frame))->n_unknown_fields);
}
