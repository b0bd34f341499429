#include "present/report.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "present/numbers.h"
#include "present/views.h"

#define DEFAULT_THRESHOLD 0.5

const struct view views[] = {
    {"flat", 30, print_flat_text, print_flat_json},
    {"graph", 10, print_graph_text, print_graph_json},
    {"tree", SIZE_MAX, print_tree_text, print_tree_json},
    {"threads", 30, print_threads_text, print_threads_json},
    {"objects", 30, print_objects_text, print_objects_json},
    {"usage", 10, print_usage_text, print_usage_json},
    {0},
};

void report_init(struct report *report, const struct profile *profile, event_id event) {
    *report = (struct report){.profile = profile, .event = event, .limit = SIZE_MAX, .threshold = DEFAULT_THRESHOLD};
    report->sampling = sampling_of(profile, event);
    flat_init(&report->flat, profile);
    labels_init(&report->labels, profile, &report->flat, UNIQUE_IN_PROFILE);
    array_for_each (warning, &profile->warnings)
        array_push(&report->warnings, must_strdup(profile_text(profile, warning->text)));
    size_t estimated = report->flat.estimated;
    if (estimated)
        array_push(&report->warnings,
                   must_asprintf("no inclusive cost was recorded for %zu function%s: it is estimated from calls",
                                 estimated, plural(estimated)));
    add_sampling_doubts(report);
}

void report_deinit(struct report *report) {
    flat_deinit(&report->flat);
    labels_deinit(&report->labels);
    array_deinit(&report->chosen);
    array_for_each (warning, &report->warnings)
        free(*warning);
    array_deinit(&report->warnings);
}

static bool name_matches(const char *name, const char *pattern) {
    size_t length = strlen(pattern);
    if (strncmp(name, pattern, length) == 0 && (name[length] == '\0' || name[length] == '('))
        return true;
    return fnmatch(pattern, name, 0) == 0;
}

struct error *report_choose(struct report *report, const char *pattern) {
    const struct profile *profile = report->profile;
    array_resize(&report->chosen, profile->functions.count);
    bool found = false;
    array_for_each (row, &report->flat.rows) {
        string_id symbol = profile->functions.items[row->function].symbol;
        if (name_matches(function_name(profile, row->function), pattern) ||
            (symbol && name_matches(profile_text(profile, symbol), pattern)))
            found = report->chosen.items[row->function] = true;
    }
    return found ? NULL : error_create("no function in the profile matches '%s'", pattern);
}

static bool path_matches(const char *path, const char *pattern) {
    const char *name = basename(path);
    size_t length = strlen(pattern);
    if (strncmp(name, pattern, length) == 0 &&
        (!name[length] || strncmp(name + length, ".so", 3) == 0 || (name[length] == '.' && strstr(pattern, ".so"))))
        return true;
    return strcmp(path, pattern) == 0 || fnmatch(pattern, path, 0) == 0 || fnmatch(pattern, name, 0) == 0;
}

struct error *report_choose_objects(struct report *report, const char *const *patterns, size_t count) {
    const struct profile *profile = report->profile;
    CLEANUP_FREE bool *matched = must_calloc(profile->objects.count, sizeof *matched);
    for (size_t i = 0; i < count; i++) {
        bool found = false;
        for (object_id object = 1; object < profile->objects.count; object++)
            if (path_matches(profile_text(profile, profile->objects.items[object].path), patterns[i]))
                found = matched[object] = true;
        if (!found)
            return error_create("no object in the profile matches '%s'; --view objects lists them", patterns[i]);
    }
    bool all_functions = !report->chosen.count;
    array_resize(&report->chosen, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++)
        report->chosen.items[id] =
            (all_functions || report->chosen.items[id]) && matched[profile->functions.items[id].object];
    report->objects_chosen = true;
    return NULL;
}

bool report_lists(const struct report *report, const struct flat_row *row) {
    return report_shows(report, row->function) &&
           (!report->sampling.recorded || cost_or_zero(row->inclusive[report->event]));
}
