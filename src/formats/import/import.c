#include "formats/import/import.h"

#include <inttypes.h>

#include "formats/import/scan.h"
#include "store/reader.h"

enum { LONGEST_QUOTE = 40 };

void import_deinit(struct import *import) {
    source_deinit(&import->source);
    profile_destroy(import->profile);
    map_deinit(&import->processes);
    map_deinit(&import->threads);
    map_deinit(&import->untimed_samples);
}

struct error *import_lines(struct import *import, struct error *(*take)(void *reader, char *line), void *reader) {
    struct source *source = &import->source;
    uint64_t checked_at = 0;
    for (char *line = import->line; line;) {
        struct error *error = take(reader, line);
        if (error)
            return error_wrap(error, "line %" PRIu64 "%s", source->line_number,
                              source->line_is_unended ? ", where the file may be cut short" : "");
        if (checked_at != source->bytes_read) {
            checked_at = source->bytes_read;
            TRY(store_check_size(import->profile, 0));
        }
        TRY(source_next_line(source, &line));
    }
    if (source->gzip_is_cut)
        import_doubt_end(import, "its gzip data stops there");
    return NULL;
}

struct error *bad_word(const char *text, const char *complaint) {
    size_t length = skip_word(text) - text;
    if (!length)
        return error_create("a number is missing");
    return error_create("'%.*s%s' %s", (int)(length < LONGEST_QUOTE ? length : LONGEST_QUOTE), text,
                        length > LONGEST_QUOTE ? "..." : "", complaint);
}

void import_doubt_end(struct import *import, const char *evidence) {
    profile_warn(import->profile, "%s may be cut short at line %" PRIu64 ", so costs may be missing: %s", import->name,
                 import->source.line_number, evidence);
}

struct error *import_string(struct import *import, const char *text, size_t length, string_id *id) {
    if (length > PROFILE_MAX_STRING)
        return error_create("a name is longer than the limit of %d bytes", PROFILE_MAX_STRING);
    *id = interner_add(&import->profile->strings, text, length);
    return NULL;
}

struct error *import_event(struct import *import, const char *name, const char *unit, event_id *event) {
    if (profile_find_event(import->profile, name, event))
        return NULL;
    if (import->profile->events.count == PROFILE_MAX_EVENTS)
        return error_create("there are more than the limit of %d events", PROFILE_MAX_EVENTS);
    string_id id;
    TRY(import_string(import, name, strlen(name), &id));
    *event = profile_add_event(import->profile, name, unit, NULL, 1);
    return NULL;
}

thread_id import_thread(struct import *import, uint32_t pid, uint32_t tid, string_id name) {
    struct profile *profile = import->profile;
    process_id process = map_get_or_set(&import->processes, pid, profile->processes.count);
    if (process == profile->processes.count)
        profile_add_process(profile, (struct process){.run = IMPORT_RUN, .pid = pid});
    thread_id thread = map_get_or_set(&import->threads, map_pair_key(process, tid), profile->threads.count);
    if (thread == profile->threads.count)
        profile_add_thread(profile, (struct thread){.process = process, .tid = tid});
    if (name)
        profile->threads.items[thread].name = name;
    if (name && (pid == tid || !profile->processes.items[process].command))
        profile->processes.items[process].command = name;
    return thread;
}

struct error *import_check_depth(size_t frames) {
    return frames > IMPORT_MAX_DEPTH ? error_create("a stack is deeper than the limit of %d frames", IMPORT_MAX_DEPTH)
                                     : NULL;
}

struct error *import_sample(struct import *import, struct sample sample, size_t *row) {
    struct profile *profile = import->profile;
    *row = profile->samples.count;
    if (sample.time == ABSENT)
        *row = map_get_or_set(&import->untimed_samples, map_pair_key(sample.thread, sample.node), *row);
    if (*row < profile->samples.count)
        return sample.count == ABSENT ? NULL : import_add(&profile->samples.items[*row].count, sample.count);
    sample.quality = sample.node ? STACK_COMPLETE : STACK_MISSING;
    array_push(&profile->samples, sample);
    return NULL;
}

struct error *sum_too_large(void) {
    return error_create("a cost or a count passes the limit of 2^60");
}
