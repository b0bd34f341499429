#include "present/report.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "present/numbers.h"
#include "present/views.h"

const struct view views[] = {
    {"flat", 30, print_flat_text, print_flat_json},
    {"graph", 10, print_graph_text, print_graph_json},
    {0},
};

void report_init(struct report *report, const struct profile *profile, event_id event) {
    *report = (struct report){.profile = profile, .event = event, .limit = SIZE_MAX};
    flat_init(&report->flat, profile);
    labels_init(&report->labels, profile, &report->flat, UNIQUE_IN_PROFILE);
    array_for_each (warning, &profile->warnings)
        array_push(&report->warnings, must_strdup(profile_text(profile, warning->text)));
    size_t estimated = report->flat.estimated;
    if (estimated)
        array_push(&report->warnings,
                   must_asprintf("no inclusive cost was recorded for %zu function%s: it is estimated from calls",
                                 estimated, plural(estimated)));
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
