/* Reading `perf script` text. Addresses are dropped: some versions of perf print the object's own and others the
 * process's, and the text does not say which. */
#include <inttypes.h>

#include "base/memory.h"
#include "formats/import/import.h"
#include "formats/import/perf_line.h"
#include "formats/import/scan.h"
#include "resolve/names.h"

/* Later samples lose their times, so that memory follows the number of distinct stacks. */
enum { MAX_TIMED_SAMPLES = 1000000 };

struct frame {
    uint64_t address;
    string_id symbol;
    string_id object;
    string_id file;
    uint32_t line;
    bool inlined;
};

struct perf_script {
    struct import *import;
    bool in_sample;
    bool frame_is_from_heading;
    struct sample sample;
    event_id event;
    int64_t cost;
    ARRAY(struct frame) frames; /* innermost first */
    int64_t start_time;
    struct map functions; /* by symbol and object */
};

static void perf_script_deinit(struct perf_script *script) {
    array_deinit(&script->frames);
    map_deinit(&script->functions);
}

bool perf_script_recognise(const char *line) {
    struct perf_heading heading;
    return perf_parse_heading(line, &heading) && (heading.time != ABSENT || !folded_recognise(line));
}

static function_id find_function(struct perf_script *script, string_id symbol, string_id path) {
    struct profile *profile = script->import->profile;
    function_id id = map_get(&script->functions, map_pair_key(symbol, path));
    if (id != MAP_MISSING)
        return id;
    CLEANUP_FREE char *name = source_name(symbol ? profile_text(profile, symbol) : "[unknown]", (struct name_hints){0});
    struct function function = {.name = profile_string(profile, name), .symbol = symbol};
    function.object = profile_intern_object(profile, (struct object){.path = path});
    id = profile_intern_function(profile, function);
    map_set(&script->functions, map_pair_key(symbol, path), id);
    return id;
}

/* Takes the outermost frame off the list, with the bodies inlined into it, which have its address. */
static location_id pop_location(struct perf_script *script) {
    struct profile *profile = script->import->profile;
    const struct frame *outer = &script->frames.items[--script->frames.count];
    struct location location = {
        .function = find_function(script, outer->symbol, outer->object), .file = outer->file, .line = outer->line};
    for (; script->frames.count; script->frames.count--) {
        const struct frame *inner = &script->frames.items[script->frames.count - 1];
        if (!inner->inlined || inner->address != outer->address)
            break;
        function_id function = find_function(script, inner->symbol, outer->object);
        location.inlined = profile_intern_inline_frame(
            profile, (struct inline_frame){function, location.file, location.line, location.inlined});
        location.file = inner->file;
        location.line = inner->line;
    }
    return profile_intern_location(profile, location);
}

static struct error *finish_sample(struct perf_script *script) {
    if (!script->in_sample)
        return NULL;
    struct profile *profile = script->import->profile;
    script->in_sample = false;
    if (script->frames.count) {
        const char *object = profile_text(profile, script->frames.items[0].object);
        bool in_kernel = (int64_t)script->frames.items[0].address < 0 || starts_with(object, "[kernel") ||
                         starts_with(basename(object), "vmlinux");
        script->sample.state = in_kernel ? STATE_KERNEL : STATE_USER;
    }
    while (script->frames.count) {
        struct stack_node node = {script->sample.node, pop_location(script)};
        script->sample.node = profile_intern_node(profile, node);
    }
    size_t row;
    TRY(import_sample(script->import, script->sample, &row));
    return import_add_cost(&profile->sample_costs, script->event, row, script->cost);
}

static struct error *add_frame(struct perf_script *script, const struct perf_frame *parsed) {
    if (script->frame_is_from_heading)
        script->frames.count = 0;
    script->frame_is_from_heading = false;
    struct frame frame = {.address = parsed->address, .inlined = parsed->inlined};
    TRY(import_string(script->import, parsed->symbol.start, parsed->symbol.length, &frame.symbol));
    TRY(import_string(script->import, parsed->object.start, parsed->object.length, &frame.object));
    array_push(&script->frames, frame);
    return import_check_depth(script->frames.count);
}

static struct error *choose_event(struct perf_script *script, const struct perf_heading *heading) {
    CLEANUP_FREE char *name =
        heading->event.length ? must_strndup(heading->event.start, heading->event.length) : must_strdup("samples");
    bool is_time = heading->period != ABSENT && (starts_with(name, "cpu-clock") || starts_with(name, "task-clock"));
    return import_event(script->import, name, is_time ? "nanoseconds" : "count", &script->event);
}

static int64_t time_in_run(struct perf_script *script, int64_t time) {
    struct profile *profile = script->import->profile;
    if (time == ABSENT || profile->samples.count >= MAX_TIMED_SAMPLES)
        return ABSENT;
    if (script->start_time == ABSENT)
        script->start_time = time;
    return time > script->start_time ? time - script->start_time : 0;
}

static struct error *start_sample(struct perf_script *script, const struct perf_heading *heading) {
    TRY(finish_sample(script));
    if (starts_with(heading->rest, "PERF_RECORD_") ||
        (heading->event.length && starts_with(heading->event.start, "PERF_RECORD_")))
        return NULL;
    TRY(choose_event(script, heading));
    string_id command;
    TRY(import_string(script->import, heading->command.start, heading->command.length, &command));
    script->sample = (struct sample){.time = time_in_run(script, heading->time), .count = 1};
    script->sample.thread = import_thread(script->import, heading->pid, heading->tid, command);
    script->cost = heading->period == ABSENT ? 1 : heading->period;
    script->in_sample = true;
    struct perf_frame frame;
    if (perf_parse_frame(heading->rest, &frame))
        TRY(add_frame(script, &frame));
    script->frame_is_from_heading = true;
    return NULL;
}

/* With `-F +srcline`, a frame is followed by "FILE:LINE", or by "OBJECT[ADDRESS]" where it has no line. */
static struct error *take_source_line(struct perf_script *script, const char *text) {
    struct frame *frame = &script->frames.items[script->frames.count - 1];
    frame->inlined |= strstr(text, " (inlined)") != NULL;
    const char *colon = strrchr(text, ':');
    const char *digits = colon ? colon + 1 : "";
    uint64_t line;
    if (!scan_digits(&digits, 10, &line) || !line || line > UINT32_MAX)
        return NULL;
    frame->line = line;
    return import_string(script->import, text, colon - text, &frame->file);
}

static struct error *take_line(void *reader, char *line) {
    struct perf_script *script = reader;
    const char *text = skip_blanks(line);
    if (!*text)
        return NULL;
    if (script->import->source.line_is_unended && strchr(text, '\0')[-1] != ')')
        import_doubt_end(script->import, "the line has no line end");
    if (script->in_sample && perf_is_end_of_sample(line))
        return NULL;
    struct perf_heading heading;
    struct perf_frame frame;
    if ((*line != '\t' || !script->in_sample) && *line != '#' && perf_parse_heading(line, &heading))
        return start_sample(script, &heading);
    if (*line == '#' || starts_with(line, "PERF_RECORD_"))
        return NULL;
    if (script->in_sample && is_blank(*line) && perf_parse_frame(line, &frame))
        return add_frame(script, &frame);
    if (script->frames.count && *line == ' ' && strpbrk(text, ":["))
        return take_source_line(script, text);
    return bad_word(text, "starts neither a sample nor a frame of perf script");
}

struct error *perf_script_read(struct import *import) {
    CLEANUP(perf_script_deinit) struct perf_script script = {.import = import, .start_time = ABSENT};
    TRY(import_lines(import, take_line, &script));
    TRY(error_wrap(finish_sample(&script), "line %" PRIu64, import->source.line_number));
    if (import->profile->samples.count > MAX_TIMED_SAMPLES && script.start_time != ABSENT)
        profile_warn(import->profile, "only the first %d samples of %s keep their times; all keep their costs",
                     MAX_TIMED_SAMPLES, import->name);
    return NULL;
}
