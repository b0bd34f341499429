/* Writing pprof's gzipped protobuf. Messages that follow each other read as one, so each sample, location and function
 * goes out in a Profile of its own and the whole is never in memory. An id is the model's plus one. */
#include <string.h>
#include <zlib.h>

#include "analyse/waits.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/write.h"
#include "pprof.pb-c.h"

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, DEFAULT_MEMORY_LEVEL = 8, MOST_LABELS = 4 };

/* Samples with one key are summed. */
struct sample_key {
    node_id node;
    thread_id thread;
    uint32_t wait; /* its state, or 0 if it was not waiting */
};

struct writer {
    struct export_job *job;
    const struct profile *profile;
    struct export_names names;
    struct all_stacks stacks;
    struct interner strings;
    ARRAY(bool) written[3]; /* by enum written_kind, then id */
    ARRAY(uint8_t) packed;
    z_stream compressor;
};

enum written_kind { LOCATIONS, FUNCTIONS, MAPPINGS };

static void writer_deinit(struct writer *writer) {
    export_names_deinit(&writer->names);
    all_stacks_deinit(&writer->stacks);
    interner_deinit(&writer->strings);
    for (size_t kind = 0; kind < LENGTH_OF(writer->written); kind++)
        array_deinit(&writer->written[kind]);
    array_deinit(&writer->packed);
    deflateEnd(&writer->compressor);
}

static void compress_packed(struct writer *writer, int flush) {
    uint8_t buffer[BUFSIZ];
    writer->compressor.next_in = writer->packed.items;
    writer->compressor.avail_in = writer->packed.count;
    do {
        writer->compressor.next_out = buffer;
        writer->compressor.avail_out = sizeof buffer;
        deflate(&writer->compressor, flush);
        fwrite(buffer, 1, sizeof buffer - writer->compressor.avail_out, writer->job->stream);
    } while (!writer->compressor.avail_out);
    writer->packed.count = 0;
}

static void write_message(struct writer *writer, const Pprof__Profile *message) {
    array_resize(&writer->packed, pprof__profile__get_packed_size(message));
    pprof__profile__pack(message, writer->packed.items);
    compress_packed(writer, Z_NO_FLUSH);
}

/* Writes a Profile whose repeated field has this one item. */
#define WRITE_ITEM(writer, field, item)                \
    do {                                               \
        Pprof__Profile whole_ = PPROF__PROFILE__INIT;  \
        __typeof__(*whole_.field) items_[] = {(item)}; \
        whole_.field = items_;                         \
        whole_.n_##field = 1;                          \
        write_message(writer, &whole_);                \
    } while (0)

static int64_t text_index(struct writer *writer, const char *bytes) {
    CLEANUP_FREE char *text = text_printable(bytes);
    return interner_add(&writer->strings, text, strlen(text));
}

static int64_t string_index(struct writer *writer, string_id id) {
    return text_index(writer, profile_text(writer->profile, id));
}

static bool is_first_use(struct writer *writer, enum written_kind kind, uint32_t id) {
    bool first = !writer->written[kind].items[id];
    writer->written[kind].items[id] = true;
    return first;
}

/* To pprof, a mapping of all memory means that addresses are already the file's own. */
static uint64_t mapping_id(struct writer *writer, object_id id) {
    if (id && is_first_use(writer, MAPPINGS, id)) {
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = id + 1;
        mapping.memory_limit = UINT64_MAX;
        mapping.filename = string_index(writer, writer->profile->objects.items[id].path);
        mapping.build_id = string_index(writer, writer->profile->objects.items[id].build_id);
        mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames = true;
        WRITE_ITEM(writer, mapping, &mapping);
    }
    return id ? id + 1 : 0;
}

static uint64_t written_function(struct writer *writer, function_id id) {
    if (is_first_use(writer, FUNCTIONS, id)) {
        const struct function *source = &writer->profile->functions.items[id];
        CLEANUP_FREE char *name = export_name(&writer->names, id);
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = id + 1;
        function.name = text_index(writer, name);
        function.system_name = string_index(writer, source->symbol);
        function.filename = string_index(writer, source->file);
        function.start_line = source->line;
        WRITE_ITEM(writer, function, &function);
    }
    return id + 1;
}

static uint64_t written_location(struct writer *writer, location_id id) {
    if (!is_first_use(writer, LOCATIONS, id))
        return id + 1;
    const struct profile *profile = writer->profile;
    CLEANUP_FRAMES struct frames frames = {0};
    frames_at(&frames, profile, id);
    CLEANUP_FREE Pprof__Line *lines = must_calloc(frames.list.count, sizeof *lines);
    CLEANUP_FREE Pprof__Line **listed = must_calloc(frames.list.count, sizeof *listed);
    for (size_t i = 0; i < frames.list.count; i++) {
        pprof__line__init(listed[i] = &lines[i]);
        lines[i].function_id = written_function(writer, frames.list.items[i].function);
        lines[i].line = frames.list.items[i].line;
    }
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id + 1;
    location.mapping_id = mapping_id(writer, profile->functions.items[profile->locations.items[id].function].object);
    location.address = profile->locations.items[id].address;
    location.line = listed;
    location.n_line = frames.list.count;
    WRITE_ITEM(writer, location, &location);
    return id + 1;
}

struct label_list {
    Pprof__Label labels[MOST_LABELS];
    Pprof__Label *listed[MOST_LABELS];
    size_t count;
};

static void add_label(struct writer *writer, struct label_list *list, const char *key, const char *text,
                      int64_t number) {
    if (!*text && !number)
        return;
    Pprof__Label *label = list->listed[list->count] = &list->labels[list->count];
    list->count++;
    pprof__label__init(label);
    label->key = text_index(writer, key);
    label->str = text_index(writer, text);
    label->num = number;
}

static void write_sample(struct writer *writer, const struct sample_key *key, int64_t *values) {
    const struct profile *profile = writer->profile;
    CLEANUP_ARRAY ARRAY(uint64_t) locations = {0};
    node_id node = key->node;
    do {
        array_push(&locations, written_location(writer, writer->stacks.nodes.items[node].location));
        node = writer->stacks.nodes.items[node].parent;
    } while (node);

    const struct thread *thread = &profile->threads.items[key->thread];
    struct label_list labels = {0};
    add_label(writer, &labels, "thread", profile_text(profile, thread->name), 0);
    add_label(writer, &labels, "tid", "", thread->tid);
    add_label(writer, &labels, "pid", "", profile->processes.items[thread->process].pid);
    add_label(writer, &labels, "waiting", key->wait ? wait_kind_name(key->wait) : "", 0);

    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.location_id = locations.items;
    sample.n_location_id = locations.count;
    sample.value = values;
    sample.n_value = writer->job->events.count;
    sample.label = labels.listed;
    sample.n_label = labels.count;
    WRITE_ITEM(writer, sample, &sample);
}

static void write_samples(struct writer *writer) {
    const struct all_stacks *stacks = &writer->stacks;
    size_t events = writer->job->events.count;
    CLEANUP_INTERNER struct interner keys = {0};
    CLEANUP_ARRAY ARRAY(int64_t) sums = {0};
    array_for_each (sample, &stacks->samples) {
        bool waits = state_is_waiting(sample->state) && sample->state <= STATE_OTHER_WAIT;
        struct sample_key key = {sample->node, sample->thread, waits ? sample->state : 0};
        for (size_t i = 0; i < events; i++) {
            int64_t cost = cost_at(&stacks->costs, writer->job->events.items[i], sample - stacks->samples.items);
            if (!cost_or_zero(cost))
                continue;
            size_t row = interner_add(&keys, &key, sizeof key);
            array_resize(&sums, keys.entries.count * events);
            sums.items[row * events + i] += cost;
        }
    }
    for (size_t row = 0; row < keys.entries.count && !ferror(writer->job->stream); row++) {
        struct sample_key key;
        memcpy(&key, interner_text(&keys, row), sizeof key);
        write_sample(writer, &key, sums.items + row * events);
    }
}

static Pprof__ValueType value_type(struct writer *writer, event_id event) {
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = string_index(writer, writer->profile->events.items[event].name);
    type.unit = string_index(writer, writer->profile->events.items[event].unit);
    return type;
}

static void write_header(struct writer *writer) {
    const struct profile *profile = writer->profile;
    array_for_each (event, &writer->job->events) {
        Pprof__ValueType type = value_type(writer, *event);
        WRITE_ITEM(writer, sample_type, &type);
    }
    CLEANUP_ARRAY ARRAY(int64_t) comments = {0};
    array_for_each (warning, &profile->warnings)
        array_push(&comments, string_index(writer, warning->text));
    array_for_each (note, &writer->job->notes)
        array_push(&comments, text_index(writer, *note));

    const struct run *run = &profile->runs.items[profile->runs.count > 1];
    event_id period_event = writer->job->events.items[0];
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.default_sample_type = value_type(writer, period_event).type;
    if (run->interval && profile_find_event(profile, EVENT_NAME_CPU, &period_event))
        header.period = run->interval;
    Pprof__ValueType period_type = value_type(writer, period_event);
    header.period_type = &period_type;
    header.time_nanos = run->start_time;
    header.comment = comments.items;
    header.n_comment = comments.count;
    write_message(writer, &header);
    /* The first mapping is taken for the program. */
    mapping_id(writer, profile->processes.items[profile->processes.count > 1].executable);
}

struct error *pprof_write(struct export_job *job) {
    const struct profile *profile = job->profile;
    CLEANUP(writer_deinit) struct writer writer = {.job = job, .profile = profile};
    TRY(export_stacks(job, &writer.stacks));
    export_note_scales(job);
    export_note_dropped(job, KEEPS_STACKS | KEEPS_THREADS | KEEPS_LINES | KEEPS_INLINES);
    export_names_init(&writer.names, profile);
    array_resize(&writer.written[LOCATIONS], profile->locations.count);
    array_resize(&writer.written[FUNCTIONS], profile->functions.count);
    array_resize(&writer.written[MAPPINGS], profile->objects.count);
    if (deflateInit2(&writer.compressor, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, DEFAULT_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        out_of_memory();

    text_index(&writer, "");
    write_header(&writer);
    write_samples(&writer);
    array_for_each (string, &writer.strings.entries)
        WRITE_ITEM(&writer, string_table, ((ProtobufCBinaryData){string->length, (uint8_t *)string->bytes}));
    compress_packed(&writer, Z_FINISH);
    return NULL;
}
