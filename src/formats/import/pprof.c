/* Reading pprof. The outer message is walked here, so that an error has an offset and only one sample is unpacked at
 * a time. Fields refer to each other in any order, so each kind gets a pass of its own. */
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "formats/import/import.h"
#include "pprof.pb-c.h"
#include "resolve/demangle.h"
#include "store/reader.h"

enum field_number {
    FIELD_SAMPLE_TYPE = 1,
    FIELD_SAMPLE,
    FIELD_MAPPING,
    FIELD_LOCATION,
    FIELD_FUNCTION,
    FIELD_STRING,
    FIELD_TIME = 9,
    FIELD_LAST = 15,
};

enum {
    MAX_RECORD_MEBIBYTES = 4,
    RECORDS_BETWEEN_CHECKS = 64,
    /* Where the linker puts an x86-64 executable that is not position-independent. */
    FIXED_EXECUTABLE_BASE = 0x400000,
};

struct field {
    uint64_t number;
    ProtobufCWireType type;
    uint64_t value; /* or the length of `bytes` */
    const uint8_t *bytes;
};

struct mapping {
    object_id object;
    uint64_t bias;
};

struct pprof {
    struct import *import;
    struct profile *profile;
    ARRAY(string_id) strings;
    ARRAY(struct mapping) mappings;
    ARRAY(struct function) functions; /* with no object, which only a location can give */
    struct map mapping_indexes, function_indexes, locations;
};

static void pprof_deinit(struct pprof *pprof) {
    array_deinit(&pprof->strings);
    array_deinit(&pprof->mappings);
    array_deinit(&pprof->functions);
    map_deinit(&pprof->mapping_indexes);
    map_deinit(&pprof->function_indexes);
    map_deinit(&pprof->locations);
}

static bool scan_varint(const uint8_t **cursor, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 64 && *cursor < end; shift += 7) {
        uint8_t byte = *(*cursor)++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static struct error *next_field(const uint8_t **cursor, const uint8_t *end, struct field *field) {
    uint64_t key;
    bool whole = scan_varint(cursor, end, &key);
    *field = (struct field){.number = key >> 3, .type = key & 7};
    if (field->type == PROTOBUF_C_WIRE_TYPE_VARINT || field->type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        whole = whole && scan_varint(cursor, end, &field->value);
    else if (field->type == PROTOBUF_C_WIRE_TYPE_64BIT || field->type == PROTOBUF_C_WIRE_TYPE_32BIT)
        field->value = field->type == PROTOBUF_C_WIRE_TYPE_64BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    else
        field->number = 0;
    if (!field->number || (field->number <= FIELD_STRING && field->type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED))
        return error_create("no field of pprof starts here, so the file is damaged");
    uint64_t length = field->type == PROTOBUF_C_WIRE_TYPE_VARINT ? 0 : field->value;
    if (!whole || length > (size_t)(end - *cursor))
        return error_create("a field runs past the end, so the file is cut short or damaged");
    field->bytes = *cursor;
    *cursor += length;
    return NULL;
}

/* The format has no magic number. It starts with a field that it knows, and soon has bytes that text has not. */
bool pprof_recognise(const uint8_t *head, size_t size) {
    enum { BYTES_TRIED = 32 };
    bool is_binary = false;
    for (size_t i = 0; i < size && i < BYTES_TRIED; i++)
        is_binary |= head[i] < '\t' || (head[i] > '\r' && head[i] < '\033');
    struct field field;
    CLEANUP_ERROR struct error *error = next_field(&head, head + size, &field);
    return is_binary && !error && field.number <= FIELD_LAST &&
           (field.type == PROTOBUF_C_WIRE_TYPE_VARINT || field.type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
}

static struct error *find_string(const struct pprof *pprof, int64_t index, string_id *id) {
    if ((uint64_t)index >= pprof->strings.count)
        return error_create("string %" PRId64 " does not exist, so the file is cut short or damaged", index);
    *id = pprof->strings.items[index];
    return NULL;
}

static struct error *find_id(const struct map *map, const char *kind, uint64_t id, uint32_t *found) {
    *found = map_get(map, id);
    if (*found == MAP_MISSING)
        return error_create("%s %" PRIu64 " does not exist, so the file is cut short or damaged", kind, id);
    return NULL;
}

static struct error *define_id(struct map *map, const char *kind, uint64_t id, uint32_t value) {
    if (!id || map_get(map, id) != MAP_MISSING)
        return error_create("a %s has the id %" PRIu64 ", which is zero or taken", kind, id);
    map_set(map, id, value);
    return NULL;
}

static uint32_t line_number(int64_t line) {
    return line > 0 && line <= UINT32_MAX ? line : 0;
}

static struct error *take_string(struct pprof *pprof, const void *record) {
    const struct field *field = record;
    const char *text = (const char *)field->bytes;
    string_id id = 0;
    TRY(import_string(pprof->import, text, strnlen(text, field->value), &id));
    if (id && !pprof->strings.count)
        return error_create("the first string is not empty, so the file is damaged");
    array_push(&pprof->strings, id);
    return NULL;
}

static struct error *take_time(struct pprof *pprof, const void *record) {
    import_run(pprof->import)->start_time = (int64_t)((const struct field *)record)->value;
    return NULL;
}

static struct error *take_sample_type(struct pprof *pprof, const void *record) {
    const Pprof__ValueType *type = record;
    string_id name = 0;
    string_id unit = 0;
    TRY(find_string(pprof, type->type, &name));
    TRY(find_string(pprof, type->unit, &unit));
    const char *text = name ? profile_text(pprof->profile, name) : "events";
    size_t column = pprof->profile->events.count;
    event_id event;
    CLEANUP_FREE char *unique =
        profile_find_event(pprof->profile, text, &event) ? must_asprintf("%s_%zu", text, column + 1) : NULL;
    TRY(import_event(pprof->import, unique ?: text, unit ? profile_text(pprof->profile, unit) : "count", &event));
    return event == column ? NULL : error_create("several sample types have one name");
}

static struct error *take_mapping(struct pprof *pprof, const void *record) {
    const Pprof__Mapping *mapping = record;
    struct object object = {0};
    TRY(find_string(pprof, mapping->filename, &object.path));
    TRY(find_string(pprof, mapping->build_id, &object.build_id));
    uint64_t base = mapping->memory_start - mapping->file_offset;
    struct mapping kept = {profile_intern_object(pprof->profile, object), base == FIXED_EXECUTABLE_BASE ? 0 : base};
    return define_id(&pprof->mapping_indexes, "mapping", mapping->id, array_push(&pprof->mappings, kept));
}

static struct error *take_function(struct pprof *pprof, const void *record) {
    const Pprof__Function *message = record;
    struct function function = {.line = line_number(message->start_line)};
    TRY(find_string(pprof, message->name, &function.name));
    TRY(find_string(pprof, message->system_name, &function.symbol));
    TRY(find_string(pprof, message->filename, &function.file));
    function.name = function.name ?: function.symbol;
    CLEANUP_FREE char *demangled = demangle(profile_text(pprof->profile, function.name));
    if (demangled) {
        function.symbol = function.symbol ?: function.name;
        function.name = profile_string(pprof->profile, demangled);
    }
    return define_id(&pprof->function_indexes, "function", message->id, array_push(&pprof->functions, function));
}

/* The first line given is the physical function's, and each later one is inlined into the one before. */
static struct error *add_line(struct pprof *pprof, const Pprof__Line *line, object_id object, bool is_physical,
                              struct location *location) {
    struct function function = {0};
    uint32_t index;
    if (line->function_id) {
        TRY(find_id(&pprof->function_indexes, "function", line->function_id, &index));
        function = pprof->functions.items[index];
    }
    function.object = object;
    function_id id = profile_intern_function(pprof->profile, function);
    if (is_physical)
        location->function = id;
    else
        location->inlined = profile_intern_inline_frame(
            pprof->profile, (struct inline_frame){id, location->file, location->line, location->inlined});
    location->file = function.file;
    location->line = line_number(line->line);
    return NULL;
}

static struct error *take_location(struct pprof *pprof, const void *record) {
    const Pprof__Location *message = record;
    struct mapping mapping = {0};
    uint32_t index;
    if (message->mapping_id) {
        TRY(find_id(&pprof->mapping_indexes, "mapping", message->mapping_id, &index));
        mapping = pprof->mappings.items[index];
    }
    struct location location = {.address = message->address < mapping.bias ? 0 : message->address - mapping.bias};
    TRY(import_check_depth(message->n_line));
    for (size_t i = message->n_line; i-- > 0;)
        TRY(add_line(pprof, message->line[i], mapping.object, i + 1 == message->n_line, &location));
    if (!message->n_line) {
        CLEANUP_FREE char *name = must_asprintf("0x%" PRIx64, location.address);
        struct function function = {.name = profile_string(pprof->profile, name), .object = mapping.object};
        location.function = profile_intern_function(pprof->profile, function);
    }
    return define_id(&pprof->locations, "location", message->id, profile_add_location(pprof->profile, location));
}

static struct error *find_thread(struct pprof *pprof, const Pprof__Sample *sample, thread_id *thread) {
    uint32_t pid = 0;
    uint32_t tid = 0;
    string_id name = 0;
    for (size_t i = 0; i < sample->n_label; i++) {
        string_id id = 0;
        TRY(find_string(pprof, sample->label[i]->key, &id));
        const char *key = profile_text(pprof->profile, id);
        if (strcmp(key, "pid") == 0)
            pid = sample->label[i]->num;
        else if (strcmp(key, "tid") == 0)
            tid = sample->label[i]->num;
        else if (strcmp(key, "thread") == 0)
            TRY(find_string(pprof, sample->label[i]->str, &name));
    }
    *thread = pid || tid ? import_thread(pprof->import, pid, tid, name) : 0;
    return NULL;
}

static struct error *take_sample(struct pprof *pprof, const void *record) {
    const Pprof__Sample *message = record;
    struct profile *profile = pprof->profile;
    if (message->n_value != profile->events.count)
        return error_create("a sample has %zu values for %zu sample types", message->n_value, profile->events.count);
    TRY(import_check_depth(message->n_location_id));
    struct sample sample = {.time = ABSENT, .count = ABSENT};
    for (size_t i = message->n_location_id; i-- > 0;) {
        location_id location;
        TRY(find_id(&pprof->locations, "location", message->location_id[i], &location));
        sample.node = profile_intern_node(profile, (struct stack_node){sample.node, location});
    }
    TRY(find_thread(pprof, message, &sample.thread));
    event_id samples;
    if (profile_find_event(profile, "samples", &samples) && message->value[samples] >= 0)
        sample.count = message->value[samples];
    size_t row;
    TRY(import_sample(pprof->import, sample, &row));
    for (event_id event = 0; event < message->n_value; event++)
        TRY(import_add_cost(&profile->sample_costs, event, row, message->value[event]));
    return NULL;
}

static const struct pass {
    enum field_number number;
    const ProtobufCMessageDescriptor *message; /* NULL if `take` wants the field itself */
    struct error *(*take)(struct pprof *pprof, const void *record);
} passes[] = {
    {FIELD_STRING, NULL, take_string},
    {FIELD_TIME, NULL, take_time},
    {FIELD_SAMPLE_TYPE, &pprof__value_type__descriptor, take_sample_type},
    {FIELD_MAPPING, &pprof__mapping__descriptor, take_mapping},
    {FIELD_FUNCTION, &pprof__function__descriptor, take_function},
    {FIELD_LOCATION, &pprof__location__descriptor, take_location},
    {FIELD_SAMPLE, &pprof__sample__descriptor, take_sample},
};

static struct error *take_field(struct pprof *pprof, const struct pass *pass, const struct field *field) {
    if (!pass->message)
        return pass->take(pprof, field);
    if (field->value > MAX_RECORD_MEBIBYTES << 20)
        return error_create("a %s is larger than the limit of %d MiB", pass->message->short_name, MAX_RECORD_MEBIBYTES);
    ProtobufCMessage *message = protobuf_c_message_unpack(pass->message, NULL, field->value, field->bytes);
    if (!message)
        return error_create("a %s is damaged", pass->message->short_name);
    struct error *error = pass->take(pprof, message);
    protobuf_c_message_free_unpacked(message, NULL);
    return error;
}

static struct error *run_pass(struct pprof *pprof, const struct pass *pass) {
    const uint8_t *start = (const uint8_t *)pprof->import->source.buffer.items;
    const uint8_t *end = start + pprof->import->source.buffer.count;
    size_t taken = 0;
    for (const uint8_t *cursor = start; cursor < end;) {
        size_t offset = cursor - start;
        struct field field;
        struct error *error = next_field(&cursor, end, &field);
        if (!error && field.number == pass->number) {
            error = take_field(pprof, pass, &field);
            if (!error && ++taken % RECORDS_BETWEEN_CHECKS == 0)
                error = store_check_size(pprof->profile, 0);
        }
        if (error)
            return error_wrap(error, "read as pprof, at byte %zu", offset);
    }
    return NULL;
}

struct error *pprof_read(struct import *import) {
    TRY(source_fill_whole(&import->source));
    CLEANUP(pprof_deinit) struct pprof pprof = {.import = import, .profile = import->profile};
    for (size_t i = 0; i < LENGTH_OF(passes); i++)
        TRY(run_pass(&pprof, &passes[i]));
    if (!import->profile->events.count)
        return error_create("read as pprof, it has no sample types, so it is cut short or is no profile");
    if (import->profile->locations.count > 1 && !pprof.functions.count)
        profile_warn(import->profile, "%s has addresses but no names; pprof -proto BINARY FILE adds them",
                     import->name);
    return NULL;
}
