#include "formats/write.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/text.h"

void export_note(struct export_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    array_push(&job->notes, must_vasprintf(format, arguments));
    va_end(arguments);
}

static unsigned details_of(const struct profile *profile) {
    unsigned details = 0;
    array_for_each (sample, &profile->samples)
        details |= KEEPS_STACKS | (sample->time != ABSENT ? KEEPS_TIMES : 0);
    array_for_each (call, &profile->calls)
        details |= call->count != ABSENT ? KEEPS_CALL_COUNTS : 0;
    array_for_each (location, &profile->locations)
        details |= (location->line ? KEEPS_LINES : 0) | (location->inlined ? KEEPS_INLINES : 0);
    return details | (profile->threads.count > 2 ? KEEPS_THREADS : 0) | (profile->jumps.count ? KEEPS_JUMPS : 0);
}

void export_note_dropped(struct export_job *job, unsigned kept) {
    /* In the order of the flags. */
    static const char *const names[] = {"sample times", "threads",       "call counts",           "jumps",
                                        "source lines", "inlined calls", "stacks (but not calls)"};
    const struct profile *profile = job->profile;
    unsigned dropped = details_of(profile) & ~kept;
    CLEANUP_FREE char *list = NULL;
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (dropped >> i & 1)
            list_add(&list, "%s", names[i]);
    if (profile->parts.count > 2)
        list_add(&list, "parts");
    if (profile->usages.count)
        list_add(&list, "usage figures");
    if (list)
        export_note(job, "left out: %s", list);
    if (!job->event_was_chosen && job->events.count < profile->events.count)
        export_note(job, "the format holds one event, so only %s is written; -e chooses another",
                    profile_text(profile, profile->events.items[job->events.items[0]].name));
}

void export_note_scales(struct export_job *job) {
    array_for_each (id, &job->events) {
        const struct event *event = &job->profile->events.items[*id];
        if (event->scale != 1)
            export_note(job, "costs of %s are multiplied by %" PRIu32 " to make them whole",
                        profile_text(job->profile, event->name), event->scale);
    }
}

struct error *export_stacks(struct export_job *job, struct all_stacks *stacks) {
    TRY(all_stacks_init(stacks, job->profile, job->events.items, job->events.count));
    if (stacks->estimated)
        export_note(job, "stacks are an estimate from call edges, summed over threads; self costs are exact");
    return NULL;
}

void export_names_init(struct export_names *names, const struct profile *profile) {
    names->profile = profile;
    flat_init(&names->flat, profile);
    labels_init(&names->labels, profile, &names->flat, UNIQUE_IN_PROFILE);
}

void export_names_deinit(struct export_names *names) {
    flat_deinit(&names->flat);
    labels_deinit(&names->labels);
}

char *export_name(const struct export_names *names, function_id function) {
    CLEANUP_FREE char *name =
        must_asprintf("%s%s", function_name(names->profile, function), label_qualifier(&names->labels, function));
    return text_printable(name);
}

void frames_at(struct frames *frames, const struct profile *profile, location_id id) {
    const struct location *location = &profile->locations.items[id];
    uint32_t line = location->line;
    frames->list.count = 0;
    for (inline_id link = location->inlined; link; link = profile->inline_frames.items[link].parent) {
        array_push(&frames->list, (struct source_frame){profile->inline_frames.items[link].function, line});
        line = profile->inline_frames.items[link].call_line;
    }
    array_push(&frames->list, (struct source_frame){location->function, line});
}

void frames_deinit(struct frames *frames) {
    array_deinit(&frames->list);
}
