#include "store/writer.h"

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <string.h>
#include <zstd.h>

#include "analyse/condense.h"
#include "base/memory.h"
#include "profile/builder.h"
#include "profile/validate.h"
#include "store/format.h"
#include "store/reader.h"

enum {
    COMPRESSION_LEVEL = 1,
    STRING_BYTES_PER_FRAME = 1 << 20,
    MAX_VARINT = 10,
    SPILL_SAMPLES = 200000,
    SPILL_NODES = 300000,
    MAX_FRAME_COLUMNS = TABLE_MAX_COLUMNS + PROFILE_MAX_EVENTS,
    MAX_PACKED = ZSTD_COMPRESSBOUND(STORE_MAX_MESSAGE),
};

/* So every message fits its buffer without being measured first. The extra rows stand for tags and lengths. */
_Static_assert(MAX_FRAME_COLUMNS *(STORE_MAX_FRAME_ROWS + 8) * MAX_VARINT < STORE_MAX_MESSAGE, "rows fit a frame");
_Static_assert(STRING_BYTES_PER_FRAME + PROFILE_MAX_STRING + STORE_MAX_FRAME_ROWS * MAX_VARINT < STORE_MAX_MESSAGE,
               "strings fit a frame");

struct store_writer {
    int fd;
    char *name;
    ZSTD_CCtx *compressor;
    uint64_t frames;
    size_t strings_written;
    size_t rows_written[TABLE_COUNT];
    size_t id_shift[TABLE_COUNT];  /* a row's id in the file less its id in memory, once the profile is condensed */
    size_t rows_kept[TABLE_COUNT]; /* by the last condensing */
    ARRAY(char) as_written[TABLE_COUNT]; /* a copy of each editable table, to find its edits */
    uint64_t message_bytes;
    /* The magnitudes of what was drained, by column and then by event. */
    uint64_t drained[TABLE_COUNT][MAX_FRAME_COLUMNS];

    /* Sized for the worst frame. Only the pages that are used take memory. */
    int64_t (*differences)[STORE_MAX_FRAME_ROWS];
    uint8_t *message;
    uint8_t *packed;
};

static struct error *write_all(const struct store_writer *writer, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(writer->fd, (const char *)data + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            return error_from_errno(errno, "cannot write %s", writer->name);
    }
    return NULL;
}

struct error *store_writer_create(int fd, const char *name, struct store_writer **created) {
    CLEANUP_STORE_WRITER struct store_writer *writer = must_calloc(1, sizeof *writer);
    writer->fd = fd;
    writer->name = must_strdup(name);
    writer->compressor = allocated(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    writer->differences = must_malloc(MAX_FRAME_COLUMNS * sizeof *writer->differences);
    writer->message = must_malloc(STORE_MAX_MESSAGE);
    writer->packed = must_malloc(sizeof(struct frame_header) + MAX_PACKED);
    writer->strings_written = 1;
    for_each_table (table)
        writer->rows_written[table - profile_tables] = table->has_unknown_row;

    struct file_header header = {.version = htole32(STORE_VERSION)};
    memcpy(header.magic, STORE_MAGIC, sizeof header.magic);
    TRY(write_all(writer, &header, sizeof header));
    *created = TAKE(writer);
    return NULL;
}

void store_writer_destroy(struct store_writer *writer) {
    if (!writer)
        return;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        array_deinit(&writer->as_written[i]);
    ZSTD_freeCCtx(writer->compressor);
    free(writer->differences);
    free(writer->message);
    free(writer->packed);
    free(writer->name);
    free(writer);
}

void store_writer_redirect(struct store_writer *writer, int fd) {
    writer->fd = fd;
}

static struct error *write_frame(struct store_writer *writer, const Tacho__Frame *frame) {
    size_t size = tacho__frame__pack(frame, writer->message);
    struct frame_header header;
    size_t length =
        ZSTD_compress2(writer->compressor, writer->packed + sizeof header, MAX_PACKED, writer->message, size);
    if (ZSTD_isError(length))
        return error_create("cannot write %s: %s", writer->name, ZSTD_getErrorName(length));
    header = (struct frame_header){htole32(length), htole32(~(uint32_t)length)};
    memcpy(writer->packed, &header, sizeof header);
    writer->frames++;
    writer->message_bytes += size;
    return write_all(writer, writer->packed, sizeof header + length);
}

static struct error *write_strings_frame(struct store_writer *writer, const struct interner *interner) {
    CLEANUP_ARRAY ARRAY(ProtobufCBinaryData) texts = {0};
    Tacho__Frame frame = TACHO__FRAME__INIT;
    frame.first = writer->strings_written;
    for (size_t bytes = 0; bytes < STRING_BYTES_PER_FRAME && texts.count < STORE_MAX_FRAME_ROWS &&
                           writer->strings_written < interner->entries.count;) {
        const struct interned *string = &interner->entries.items[writer->strings_written++];
        array_push(&texts, (ProtobufCBinaryData){string->length, (uint8_t *)string->bytes});
        bytes += string->length;
    }
    Tacho__Strings strings = TACHO__STRINGS__INIT;
    strings.text = texts.items;
    strings.n_text = frame.rows = texts.count;
    frame.body_case = TACHO__FRAME__BODY_STRINGS;
    frame.strings = &strings;
    return write_frame(writer, &frame);
}

static size_t without_trailing_zeros(const int64_t *differences, size_t count) {
    while (count && !differences[count - 1])
        count--;
    return count;
}

static size_t encode_column(struct column column, const char *row, size_t row_size, size_t count, size_t id_shift,
                            int64_t *differences) {
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++, row += row_size) {
        uint64_t value = column_get(&column, row);
        value += value ? id_shift : 0;
        differences[i] = (int64_t)(value - previous);
        previous = value;
    }
    return without_trailing_zeros(differences, count);
}

static size_t encode_costs(const struct cost_columns *costs, event_id event, size_t first, size_t count,
                           int64_t *differences) {
    /* Local, since the compiler must assume that writing a difference may change the column. */
    const int64_t *values = costs->by_event[event].items + first;
    size_t present = costs->by_event[event].count - first;
    uint64_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = i < present ? values[i] : ABSENT;
        differences[i] = (int64_t)(value - previous);
        previous = value;
    }
    return without_trailing_zeros(differences, count);
}

static struct error *write_table_frame(struct store_writer *writer, const struct profile *profile,
                                       const struct table *table, size_t first, size_t count) {
    const ProtobufCFieldDescriptor *field = wire_table(table);
    const ProtobufCMessageDescriptor *descriptor = field->descriptor;
    CLEANUP_FREE ProtobufCMessage *body = must_malloc(descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, body);
    __auto_type scratch = writer->differences;
    for_each_column (column, table) {
        struct wire_column wire = wire_column(body, column);
        *wire.differences = *scratch++;
        size_t id_shift = column->holds < TABLE_COUNT ? writer->id_shift[column->holds] : 0;
        *wire.count = encode_column(*column, table_row(table, profile, first), table->row_size, count, id_shift,
                                    *wire.differences);
    }

    Tacho__Costs messages[PROFILE_MAX_EVENTS];
    Tacho__Costs *listed[PROFILE_MAX_EVENTS];
    Tacho__Frame frame = TACHO__FRAME__INIT;
    const struct cost_columns *costs = table_costs(table, profile);
    for (event_id event = 0; costs && event < profile->events.count; event++) {
        if (costs->by_event[event].count <= first)
            continue;
        Tacho__Costs *message = listed[frame.n_costs++] = &messages[event];
        tacho__costs__init(message);
        message->event = event;
        message->values = *scratch++;
        message->n_values = encode_costs(costs, event, first, count, message->values);
    }
    frame.costs = listed;
    frame.first = first + writer->id_shift[table - profile_tables];
    frame.rows = count;
    frame.body_case = field->id;
    *wire_body(&frame) = body;
    return write_frame(writer, &frame);
}

static struct error *write_rows(struct store_writer *writer, const struct profile *profile, const struct table *table,
                                size_t first, size_t end) {
    for (; first < end; first += STORE_MAX_FRAME_ROWS)
        TRY(write_table_frame(writer, profile, table, first,
                              end - first < STORE_MAX_FRAME_ROWS ? end - first : STORE_MAX_FRAME_ROWS));
    return NULL;
}

static bool rows_differ(const struct table *table, const void *left, const void *right) {
    for_each_column (column, table)
        if (column_get(column, left) != column_get(column, right))
            return true;
    return false;
}

static struct error *write_edits(struct store_writer *writer, const struct profile *profile, enum table_kind kind) {
    const struct table *table = &profile_tables[kind];
    __auto_type copy = &writer->as_written[kind];
    for (size_t row = 1; row < writer->rows_written[kind]; row++)
        if (rows_differ(table, table_row(table, profile, row), copy->items + row * table->row_size))
            TRY(write_rows(writer, profile, table, row, row + 1));
    array_resize(copy, table_rows(table, profile)->count * table->row_size);
    memcpy(copy->items, table_row(table, profile, 0), copy->count);
    return NULL;
}

struct error *store_writer_append(struct store_writer *writer, const struct profile *profile) {
    while (writer->strings_written < profile->strings.entries.count)
        TRY(write_strings_frame(writer, &profile->strings));
    for (enum table_kind kind = 0; kind < TABLE_COUNT; kind++) {
        const struct table *table = &profile_tables[kind];
        size_t count = table_rows(table, profile)->count;
        assert(count >= writer->rows_written[kind]);
        if (table->editable)
            TRY(write_edits(writer, profile, kind));
        TRY(write_rows(writer, profile, table, writer->rows_written[kind], count));
        writer->rows_written[kind] = count;
    }
    return NULL;
}

static bool has_piled_up(const struct store_writer *writer, enum table_kind kind, size_t bound) {
    return writer->rows_written[kind] > writer->rows_kept[kind] + bound;
}

struct error *store_writer_spill(struct store_writer *writer, struct profile *profile) {
    TRY(store_writer_append(writer, profile));
    if (!has_piled_up(writer, TABLE_SAMPLES, SPILL_SAMPLES) && !has_piled_up(writer, TABLE_NODES, SPILL_NODES))
        return NULL;
    profile_condense(profile);
    /* Condensed facts stay out of the file. The new nodes go in, since later samples may use them. */
    const enum table_kind condensed[] = {TABLE_NODES, TABLE_SAMPLES, TABLE_TOTALS};
    for (size_t i = 0; i < LENGTH_OF(condensed); i++) {
        enum table_kind kind = condensed[i];
        size_t rows_in_file = writer->rows_written[kind] + writer->id_shift[kind];
        writer->rows_kept[kind] = table_rows(&profile_tables[kind], profile)->count;
        writer->rows_written[kind] = kind == TABLE_NODES ? 1 : writer->rows_kept[kind];
        writer->id_shift[kind] = rows_in_file - writer->rows_written[kind];
    }
    return NULL;
}

/* A valid profile's magnitudes are each at most the limit, so a sum that is checked at every step cannot wrap. */
static bool add_magnitudes(uint64_t *sums, const struct profile *profile, const struct table *table) {
    const struct cost_columns *costs = table_costs(table, profile);
    bool fits = true;
    for_each_column (column, table)
        for (size_t row = 0; column->holds == HOLDS_COUNT && row < table_rows(table, profile)->count; row++)
            fits &= (sums[column - table->columns] +=
                     cost_or_zero((int64_t)column_get(column, table_row(table, profile, row)))) <= PROFILE_MAX_SUM;
    for (event_id event = 0; costs && event < profile->events.count; event++)
        array_for_each (cost, &costs->by_event[event])
            fits &= (sums[TABLE_MAX_COLUMNS + event] += llabs(cost_or_zero(*cost))) <= PROFILE_MAX_SUM;
    return fits;
}

static bool is_drained(const struct store_writer *writer, enum table_kind kind) {
    if (kind == TABLE_NODES)
        return has_piled_up(writer, kind, SPILL_NODES);
    return profile_tables[kind].editable || (kind >= TABLE_SAMPLES && kind <= TABLE_USAGES);
}

struct error *store_writer_drain(struct store_writer *writer, struct profile *profile) {
    TRY(store_writer_append(writer, profile));
    uint64_t size = 0;
    for (enum table_kind kind = 0; kind < TABLE_COUNT; kind++) {
        const struct table *table = &profile_tables[kind];
        size += (writer->rows_written[kind] + writer->id_shift[kind]) *
                (table->row_size + (table->costs_offset ? profile->events.count * sizeof(int64_t) : 0));
        if (!is_drained(writer, kind))
            continue;
        if (!add_magnitudes(writer->drained[kind], profile, table))
            return error_create("cannot write %s: its %s would add up to more than the limit of 2^60", writer->name,
                                table->name);
        writer->id_shift[kind] += writer->rows_written[kind] - table->has_unknown_row;
        writer->rows_written[kind] = table->has_unknown_row;
        profile_clear_table(profile, kind);
    }
    return error_wrap(store_check_size(profile, size > writer->message_bytes ? size : writer->message_bytes),
                      "cannot write %s, as it could not be opened", writer->name);
}

struct error *store_writer_finish(struct store_writer *writer, const struct profile *profile) {
    TRY(store_writer_append(writer, profile));
    Tacho__End end = TACHO__END__INIT;
    end.frames = writer->frames;
    Tacho__Frame frame = TACHO__FRAME__INIT;
    frame.body_case = TACHO__FRAME__BODY_END;
    frame.end = &end;
    return write_frame(writer, &frame);
}
