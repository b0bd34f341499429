/* Writing the Firefox Profiler's processed format, version 47, which the profiler upgrades as it loads. Each thread has
 * tables of its own, as objects of columns, and only one thread's are in memory at a time. */
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "analyse/groups.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "formats/write.h"
#include "present/json.h"

enum { PROCESSED_VERSION = 47, GECKO_VERSION = 27, RESOURCE_LIBRARY = 1, NONE = -1 };

/* A grey one must exist, and is the default. */
enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_WAITING };
static const char *const categories[][2] = {
    {"Other", "grey"}, {"User", "yellow"}, {"Kernel", "orange"}, {"Waiting", "blue"}};

static const size_t dump_flags = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);

struct writer {
    struct export_job *job;
    const struct profile *profile;
    event_id event;
    bool in_time;    /* the event is a time, and weights are milliseconds */
    double per_unit; /* stored cost for a weight of 1 */
    struct export_names names;
    struct all_stacks stacks;
    struct frames frames;
    struct map owners[2]; /* the first process with each pid, and the first thread with each tid */
};

static void writer_deinit(struct writer *writer) {
    export_names_deinit(&writer->names);
    all_stacks_deinit(&writer->stacks);
    frames_deinit(&writer->frames);
    map_deinit(&writer->owners[0]);
    map_deinit(&writer->owners[1]);
}

struct table {
    json_t *columns;
    struct map rows; /* by whatever tells them apart */
};

struct track {
    struct writer *writer;
    struct interner strings;
    struct table samples, stacks, frames, functions, resources;
    struct map stack_of_node;
};

static void track_deinit(struct track *track) {
    interner_deinit(&track->strings);
    struct table *tables[] = {&track->stacks, &track->frames, &track->functions, &track->resources};
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        map_deinit(&tables[i]->rows);
    map_deinit(&track->stack_of_node);
}

static json_t *printable_value(const char *bytes) {
    CLEANUP_FREE char *text = text_printable(bytes);
    return json_string(text);
}

static json_t *index_or_null(int64_t index) {
    return index == NONE ? json_null() : json_integer(index);
}

/* Takes the columns' names, with spaces between. */
static json_t *empty_columns(const char *names) {
    json_t *columns = json_object();
    CLEANUP_FREE char *copy = must_strdup(names);
    for (char *rest = copy; rest;)
        set_value(columns, strsep(&rest, " "), json_array());
    return columns;
}

/* Takes a value for each column, in order. */
#define ADD_ROW(table, ...) add_row((table)->columns, (json_t *[]){__VA_ARGS__})

static void add_row(json_t *columns, json_t **values) {
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at))
        append_value(json_object_iter_value(at), *values++);
}

static json_t *with_length(json_t *columns) {
    size_t length = json_array_size(json_object_iter_value(json_object_iter(columns)));
    set_value(columns, "length", json_integer((json_int_t)length));
    return columns;
}

/* Whether the row is new, and so must be added. */
static bool find_row(struct table *table, uint64_t key, uint32_t *row) {
    size_t count = table->rows.count;
    *row = map_get_or_set(&table->rows, key, count);
    return *row == count;
}

static json_t *string_index(struct track *track, const char *text) {
    return json_integer(interner_add(&track->strings, text, strlen(text)));
}

static const char *object_path(const struct profile *profile, object_id object) {
    return profile_text(profile, profile->objects.items[object].path);
}

static int64_t resource_row(struct track *track, object_id object) {
    uint32_t row;
    if (!object)
        return NONE;
    if (find_row(&track->resources, object, &row))
        ADD_ROW(&track->resources, json_integer(object - 1),
                string_index(track, basename(object_path(track->writer->profile, object))), json_null(),
                json_integer(RESOURCE_LIBRARY));
    return row;
}

static uint32_t function_row(struct track *track, function_id id) {
    const struct profile *profile = track->writer->profile;
    const struct function *function = &profile->functions.items[id];
    uint32_t row;
    if (find_row(&track->functions, id, &row)) {
        CLEANUP_FREE char *name = export_name(&track->writer->names, id);
        ADD_ROW(&track->functions, string_index(track, name), json_false(), json_false(),
                json_integer(resource_row(track, function->object)),
                function->file ? string_index(track, profile_text(profile, function->file)) : json_null(),
                positive_or_null(function->line), json_null());
    }
    return row;
}

/* Adds a stack row for the location's physical function, and one for each body inlined there. */
static int64_t extend_stack(struct track *track, int64_t prefix, location_id location, enum category category) {
    struct frames *frames = &track->writer->frames;
    frames_at(frames, track->writer->profile, location);
    uint64_t address = track->writer->profile->locations.items[location].address;
    for (uint32_t depth = 0; depth < frames->list.count; depth++) {
        const struct source_frame *source = &frames->list.items[frames->list.count - 1 - depth];
        uint32_t frame, stack;
        if (find_row(&track->frames, map_pair_key(location, depth * LENGTH_OF(categories) + category), &frame))
            ADD_ROW(&track->frames, json_integer(address && address <= INT32_MAX ? (json_int_t)address : NONE),
                    json_integer(depth), json_integer(category), json_integer(0),
                    json_integer(function_row(track, source->function)), json_null(), json_integer(0), json_null(),
                    positive_or_null(source->line), json_null());
        if (find_row(&track->stacks, map_pair_key(prefix + 1, frame), &stack))
            ADD_ROW(&track->stacks, json_integer(frame), index_or_null(prefix), json_integer(category),
                    json_integer(0));
        prefix = stack;
    }
    return prefix;
}

/* A sample takes its colour from its innermost frame. */
static int64_t stack_of_sample(struct track *track, const struct sample *sample) {
    const struct stack_node *nodes = track->writer->stacks.nodes.items;
    CLEANUP_ARRAY ARRAY(node_id) missing = {0};
    node_id known = nodes[sample->node].parent;
    for (; known && map_get(&track->stack_of_node, known) == MAP_MISSING; known = nodes[known].parent)
        array_push(&missing, known);
    int64_t stack = known ? (int64_t)map_get(&track->stack_of_node, known) : NONE;
    while (missing.count) {
        node_id node = missing.items[--missing.count];
        stack = extend_stack(track, stack, nodes[node].location, CATEGORY_USER);
        map_set(&track->stack_of_node, node, stack);
    }
    enum category category = sample->state == STATE_KERNEL ? CATEGORY_KERNEL : CATEGORY_USER;
    return extend_stack(track, stack, nodes[sample->node].location,
                        state_is_waiting(sample->state) ? CATEGORY_WAITING : category);
}

/* A sample with no time follows the one before it. */
static void add_samples(struct track *track, const size_t *rows, size_t count) {
    const struct writer *writer = track->writer;
    double time = 0, next_time = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &writer->stacks.samples.items[rows[i]];
        int64_t cost = cost_at(&writer->stacks.costs, writer->event, rows[i]);
        double weight = (double)cost / writer->per_unit;
        time = sample->time == ABSENT ? next_time : (double)sample->time / MILLISECOND;
        next_time = time + (writer->in_time && weight > 0 ? weight : 1);
        ADD_ROW(&track->samples, json_integer(stack_of_sample(track, sample)), json_real(time),
                writer->per_unit == 1 ? json_integer(cost) : json_real(weight));
    }
}

/* Tracks go by pid and tid, which two runs may share. */
static json_t *unique_number(struct map *owners, uint32_t number, uint32_t id) {
    return map_get_or_set(owners, number, id) == id ? json_sprintf("%" PRIu32, number)
                                                    : json_sprintf("%" PRIu32 ".%" PRIu32, number, id);
}

static json_t *describe_thread(struct writer *writer, thread_id id) {
    const struct profile *profile = writer->profile;
    const struct thread *thread = &profile->threads.items[id];
    uint32_t pid = profile->processes.items[thread->process].pid;
    CLEANUP_FREE char *process = process_name(profile, thread->process);
    const char *name = thread->name ? profile_text(profile, thread->name) : process;
    if (!id)
        name = writer->stacks.estimated ? "all threads, estimated from call edges" : "all threads";
    return allocated(json_pack("{so so so so sb ss si sn si sn s[]}", "name", printable_value(name), "processName",
                               printable_value(id ? process : name), "pid",
                               unique_number(&writer->owners[0], pid, thread->process), "tid",
                               unique_number(&writer->owners[1], thread->tid, id), "isMainThread", thread->tid == pid,
                               "processType", "default", "processStartupTime", 0, "processShutdownTime", "registerTime",
                               0, "unregisterTime", "pausedRanges"));
}

static void write_value(const struct writer *writer, const char *before, json_t *value) {
    fputs(before, writer->job->stream);
    json_dumpf(value, writer->job->stream, dump_flags);
    json_decref(value);
}

static void write_thread(struct writer *writer, const char *before, thread_id id, const size_t *rows, size_t count) {
    CLEANUP(track_deinit) struct track track = {.writer = writer};
    track.samples.columns = empty_columns("stack time weight");
    track.stacks.columns = empty_columns("frame prefix category subcategory");
    track.frames.columns = empty_columns(
        "address inlineDepth category subcategory func nativeSymbol innerWindowID implementation line column");
    track.functions.columns = empty_columns("name isJS relevantForJS resource fileName lineNumber columnNumber");
    track.resources.columns = empty_columns("lib name host type");
    add_samples(&track, rows, count);

    json_t *thread = describe_thread(writer, id);
    set_value(thread, "samples", with_length(track.samples.columns));
    set_value(track.samples.columns, "weightType", json_string(writer->in_time ? "tracing-ms" : "samples"));
    set_value(thread, "stackTable", with_length(track.stacks.columns));
    set_value(thread, "frameTable", with_length(track.frames.columns));
    set_value(thread, "funcTable", with_length(track.functions.columns));
    set_value(thread, "resourceTable", with_length(track.resources.columns));
    set_value(thread, "nativeSymbols", with_length(empty_columns("libIndex address name functionSize")));
    set_value(thread, "markers", with_length(empty_columns("data name startTime endTime phase category")));
    json_t *strings = json_array();
    array_for_each (string, &track.strings.entries)
        append_value(strings, printable_value(string->bytes));
    set_value(thread, "stringArray", strings);
    write_value(writer, before, thread);
}

/* By thread, then time; those with no time go last. */
static int compare_samples(const void *left_row, const void *right_row, void *samples) {
    const struct sample *left = (const struct sample *)samples + *(const size_t *)left_row;
    const struct sample *right = (const struct sample *)samples + *(const size_t *)right_row;
    int order = COMPARE(left->thread, right->thread) ?: COMPARE(left->time == ABSENT, right->time == ABSENT);
    return order ?: COMPARE(left->time, right->time) ?: COMPARE(left, right);
}

static void write_threads(struct writer *writer) {
    struct sample *samples = writer->stacks.samples.items;
    CLEANUP_FREE size_t *rows = must_calloc(writer->stacks.samples.count + 1, sizeof *rows);
    size_t count = 0;
    for (size_t row = 0; row < writer->stacks.samples.count; row++)
        if (cost_or_zero(cost_at(&writer->stacks.costs, writer->event, row)))
            rows[count++] = row;
    qsort_r(rows, count, sizeof *rows, compare_samples, samples);
    if (!count)
        write_thread(writer, "\n", 0, rows, 0);
    for (size_t first = 0, end = 0; first < count && !ferror(writer->job->stream); first = end) {
        thread_id thread = samples[rows[first]].thread;
        while (end < count && samples[rows[end]].thread == thread)
            end++;
        write_thread(writer, first ? ",\n" : "\n", thread, rows + first, end - first);
    }
}

static void add_entry(json_t *entries, const char *label, const char *text) {
    append_value(entries, json_pack("{ss ss so}", "label", label, "format", "string", "value", printable_value(text)));
}

static json_t *meta_value(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    const struct run *run = &profile->runs.items[profile->runs.count > 1];
    json_t *category_list = json_array();
    for (size_t i = 0; i < LENGTH_OF(categories); i++)
        append_value(category_list, json_pack("{ss ss s[s]}", "name", categories[i][0], "color", categories[i][1],
                                              "subcategories", "Other"));
    json_t *entries = json_array();
    add_entry(entries, "Event", profile_text(profile, profile->events.items[writer->event].name));
    array_for_each (warning, &profile->warnings)
        add_entry(entries, "Warning", profile_text(profile, warning->text));
    array_for_each (note, &writer->job->notes)
        add_entry(entries, "Note", *note);

    json_t *meta = allocated(json_pack("{si si si si s[] ss}", "version", GECKO_VERSION, "preprocessedProfileVersion",
                                       PROCESSED_VERSION, "processType", 0, "stackwalk", 1, "markerSchema",
                                       "importedFrom", "tacho " TACHO_VERSION));
    set_value(meta, "interval", json_real(run->interval > 0 ? (double)run->interval / MILLISECOND : 1));
    set_value(meta, "startTime", json_integer(run->start_time / MILLISECOND));
    set_value(meta, "product", printable_value(run->command ? profile_text(profile, run->command) : "tacho"));
    if (run->cpu)
        set_value(meta, "CPUName", printable_value(profile_text(profile, run->cpu)));
    set_value(meta, "categories", category_list);
    set_value(meta, "extra", json_pack("[{ss so}]", "label", "tacho", "entries", entries));
    static const char *const flags[] = {"symbolicated", "symbolicationNotSupported", "usesOnlyOneStackType",
                                        "doesNotUseFrameImplementation", "sourceCodeIsNotOnSearchfox"};
    for (size_t i = 0; i < LENGTH_OF(flags); i++)
        set_value(meta, flags[i], json_true());
    return meta;
}

static json_t *libraries_value(const struct profile *profile) {
    json_t *libraries = json_array();
    for (object_id id = 1; id < profile->objects.count; id++) {
        CLEANUP_FREE char *path = text_printable(object_path(profile, id));
        string_id build_id = profile->objects.items[id].build_id;
        append_value(libraries, json_pack("{ss ss ss ss ss ss so}", "arch", "", "name", basename(path), "path", path,
                                          "debugName", basename(path), "debugPath", path, "breakpadId", "", "codeId",
                                          build_id ? printable_value(profile_text(profile, build_id)) : json_null()));
    }
    return libraries;
}

struct error *firefox_write(struct export_job *job) {
    const struct profile *profile = job->profile;
    CLEANUP(writer_deinit) struct writer writer = {.job = job, .profile = profile, .event = job->events.items[0]};
    const struct event *event = &profile->events.items[writer.event];
    writer.in_time = strcmp(profile_text(profile, event->unit), "nanoseconds") == 0;
    writer.per_unit = (double)event->scale * (writer.in_time ? MILLISECOND : 1);
    TRY(export_stacks(job, &writer.stacks));
    bool timed = false;
    array_for_each (sample, &writer.stacks.samples)
        timed |= sample->time != ABSENT;
    if (!timed)
        export_note(job, "the profile has no times, so the timeline's order means nothing");
    else if (profile->runs.count > 2)
        export_note(job, "every run starts at 0 on the timeline");
    export_note_dropped(job, KEEPS_STACKS | KEEPS_TIMES | KEEPS_THREADS | KEEPS_LINES | KEEPS_INLINES);
    export_names_init(&writer.names, profile);

    write_value(&writer, "{\"meta\":", meta_value(&writer));
    write_value(&writer, ",\n\"libs\":", libraries_value(profile));
    fputs(",\n\"threads\":[", job->stream);
    write_threads(&writer);
    fputs("\n]}\n", job->stream);
    return NULL;
}
