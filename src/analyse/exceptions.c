#include "analyse/exceptions.h"

#include <fnmatch.h>
#include <string.h>

#include "analyse/stacks.h"
#include "base/memory.h"

static bool is_in_runtime(const struct profile *profile, node_id node) {
    object_id object = profile->functions.items[node_function(profile, node)].object;
    return fnmatch("lib@(c|m|mvec|gfortran|quadmath|gcc_s|gomp|omp|pthread|stdc++)[.-]*",
                   basename(profile_text(profile, profile->objects.items[object].path)), FNM_EXTMATCH) == 0;
}

static bool is_system_header(const struct profile *profile, string_id file) {
    return fnmatch("@(/usr/include/*|*/include/c++/*|*/lib/@(gcc|clang)/*/include/*)", profile_text(profile, file),
                   FNM_EXTMATCH) == 0;
}

/* Code that was inlined from a system header, such as std::sqrt, gives way to the line that called it. */
static struct exception_site site_at(const struct profile *profile, node_id node, node_id callee) {
    const struct location *at = &profile->locations.items[profile->nodes.items[node].location];
    struct exception_site site = {node, callee, at->file, at->line};
    for (inline_id id = at->inlined; id && is_system_header(profile, site.file);) {
        const struct inline_frame *frame = &profile->inline_frames.items[id];
        site = (struct exception_site){node, callee, frame->call_file, frame->call_line};
        id = frame->parent;
    }
    return site;
}

/* A library that is linked in, or any other code with no lines, is passed over if a caller has a line. */
struct exception_site exception_site_of(const struct profile *profile, node_id node) {
    struct exception_site nearest = site_at(profile, node, 0);
    bool has_left_runtime = false;
    for (node_id callee = 0; node; callee = node, node = profile->nodes.items[node].parent) {
        if (is_in_runtime(profile, node))
            continue;
        struct exception_site site = site_at(profile, node, callee);
        if (site.line && !is_system_header(profile, site.file))
            return site;
        nearest = has_left_runtime ? nearest : site;
        has_left_runtime = true;
    }
    return nearest;
}

struct exception_line exception_line_of(const struct profile *profile, node_id node) {
    struct exception_site site = exception_site_of(profile, node);
    const struct location *at = &profile->locations.items[profile->nodes.items[site.caller].location];
    return (struct exception_line){at->function, site.file, site.line, node_function(profile, site.callee),
                                   .address = at->address};
}

bool is_fpe_event(const struct profile *profile, event_id event) {
    for (int kind = 0; kind < FPE_EVENTS && event < profile->events.count; kind++)
        if (strcmp(profile_text(profile, profile->events.items[event].name), fpe_events[kind].name) == 0)
            return true;
    return false;
}

struct summing {
    const struct profile *profile;
    struct exceptions *exceptions;
    struct map lines_by_node;
    struct interner line_keys;
};

static struct exception_line *find_line(struct summing *summing, node_id node) {
    uint32_t id = map_get(&summing->lines_by_node, node);
    if (id == MAP_MISSING) {
        struct exception_line line = exception_line_of(summing->profile, node);
        const uint32_t key[] = {line.function, line.file, line.line, line.via};
        id = interner_add(&summing->line_keys, key, sizeof key);
        if (id == summing->exceptions->lines.count)
            array_push(&summing->exceptions->lines, line);
        map_set(&summing->lines_by_node, node, id);
    }
    return &summing->exceptions->lines.items[id];
}

/* A sample with no time may have come before any other, and ABSENT is the least of numbers. */
static void keep_earlier(const struct sample **first, const struct sample *sample) {
    if (!*first || sample->time < (*first)->time)
        *first = sample;
}

static void sum_event(struct summing *summing, enum fpe_event kind, event_id event) {
    const struct profile *profile = summing->profile;
    struct exceptions *exceptions = summing->exceptions;
    for (size_t row = 0; row < profile->samples.count; row++) {
        const struct sample *sample = &profile->samples.items[row];
        int64_t count = cost_or_zero(cost_at(&profile->sample_costs, event, row));
        if (count <= 0)
            continue;
        struct exception_line *line = find_line(summing, sample->node);
        line->counts[kind] += count;
        exceptions->totals[kind] += count;
        keep_earlier(&line->first, sample);
        if (kind == FPE_EVENT_NAN)
            keep_earlier(&exceptions->first_nan, sample);
    }
}

static bool has_lower_bound_warning(const struct profile *profile, enum fpe_event kind) {
    CLEANUP_FREE char *start = must_asprintf(FPE_LOWER_BOUND_WARNING, fpe_events[kind].description);
    array_for_each (warning, &profile->warnings)
        if (strstr(profile_text(profile, warning->text), start))
            return true;
    return false;
}

static int compare_lines(const void *left_line, const void *right_line) {
    const struct sample *left = ((const struct exception_line *)left_line)->first;
    const struct sample *right = ((const struct exception_line *)right_line)->first;
    return COMPARE(left->time, right->time) ?: COMPARE(left, right);
}

void exceptions_init(struct exceptions *exceptions, const struct profile *profile) {
    *exceptions = (struct exceptions){0};
    struct summing summing = {profile, .exceptions = exceptions};
    for (enum fpe_event kind = 0; kind < FPE_EVENTS; kind++) {
        event_id event;
        if (!profile_find_event(profile, fpe_events[kind].name, &event))
            continue;
        exceptions->were_counted = true;
        sum_event(&summing, kind, event);
    }
    map_deinit(&summing.lines_by_node);
    interner_deinit(&summing.line_keys);
    for (enum fpe_event kind = 0; kind < FPE_KINDS; kind++)
        exceptions->is_lower_bound[kind] = has_lower_bound_warning(profile, kind);
    array_sort(&exceptions->lines, compare_lines);
    if (exceptions->first_nan && exceptions->first_nan->time == ABSENT)
        exceptions->first_nan = NULL;
}

void exceptions_deinit(struct exceptions *exceptions) {
    array_deinit(&exceptions->lines);
}
