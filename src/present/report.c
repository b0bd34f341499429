#include "present/report.h"

#include <math.h>
#include <string.h>

#include "analyse/patterns.h"
#include "base/memory.h"
#include "base/text.h"
#include "present/views.h"

#define KEYS(...)           \
    (const char *const[]) { \
        __VA_ARGS__, NULL   \
    }

enum {
    LINE_SORTS = 1 << SORT_SELF | 1 << SORT_INCLUSIVE | 1 << SORT_NAME,
    FUNCTION_SORTS = LINE_SORTS | 1 << SORT_CALLS,
};

const struct view views[] = {
    {"flat", 30, print_flat_text, print_flat_json,
     KEYS("name", "symbol", "context", "object", "file", "line", "id", "calls", "self", "inclusive", "samples"),
     FUNCTION_SORTS},
    {"graph", 10, print_graph_text, print_graph_json,
     KEYS("caller", "callee", "caller_id", "callee_id", "file", "line", "address", "calls", "inclusive"),
     FUNCTION_SORTS},
    {"tree", SIZE_MAX, print_tree_text, print_tree_json, KEYS("name", "id", "depth", "levels", "self", "inclusive"), 0},
    {"threads", 30, print_threads_text, print_threads_json,
     KEYS("pid", "tid", "name", "process", "count", "self", "kernel", "user", "shared", "other"), 0},
    {"objects", 30, print_objects_text, print_objects_json, KEYS("object", "build_id", "self"), 0},
    {"usage", 10, print_usage_text, print_usage_json, KEYS("name", "value", "unit"), 0},
    {"fpe", 30, print_fpe_text, print_fpe_json,
     KEYS("file", "line", "name", "via", "object", "id", "invalid", "divide", "overflow", "underflow", "nan", "capped",
          "lower_bound", "first_time"),
     0},
    {"lines", 30, print_lines_text, print_lines_json,
     KEYS("file", "line", "name", "object", "id", "estimated", "self", "inclusive"), LINE_SORTS},
    {"ranks", 30, print_ranks_text, print_ranks_json, KEYS("name", "id", "min", "mean", "max", "max_rank"), 0},
    {"openmp", 15, print_openmp_text, print_openmp_json,
     KEYS("region", "file", "line", "id", "time", "work", "overhead", "imbalance", "insufficient", "barrier", "sync",
          "other"),
     0},
    {0},
};

void report_init_for_lines(struct report *report, const struct profile *profile, event_id event) {
    *report = (struct report){.profile = profile, .event = event, .limit = SIZE_MAX, .threshold = -1};
    report->sampling = sampling_of(profile, event);
    flat_init(&report->flat, profile);
    flat_cap(&report->flat, profile->events.count);
    labels_init(&report->labels, profile, &report->flat, UNIQUE_IN_PROFILE);
    array_for_each (warning, &profile->warnings)
        array_push(&report->warnings, must_strdup(profile_text(profile, warning->text)));
    for (event_id id = 0; id < profile->events.count; id++)
        if (flat_has_negatives(&report->flat, id))
            array_push(&report->warnings,
                       must_asprintf("some costs of %s are negative, so its percentages are of their sum without signs",
                                     profile_text(profile, profile->events.items[id].name)));
    add_sampling_doubts(report);
}

void report_init(struct report *report, const struct profile *profile, event_id event) {
    report_init_for_lines(report, profile, event);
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
    array_deinit(&report->beside);
    text_list_deinit(&report->warnings);
}

void report_print_csv(struct report *report, const struct view *view, FILE *stream) {
    report->csv_keys = view->csv_keys;
    view->print_json(report, stream);
    report->csv_keys = NULL;
}

struct error *report_choose(struct report *report, const char *pattern) {
    const struct profile *profile = report->profile;
    array_resize(&report->chosen, profile->functions.count);
    bool found = false;
    array_for_each (row, &report->flat.rows)
        if (function_matches(profile, row->function, pattern))
            found = report->chosen.items[row->function] = true;
    return found ? NULL : error_create("no function in the profile matches '%s'", pattern);
}

struct error *report_choose_objects(struct report *report, const char *const *patterns, size_t count) {
    const struct profile *profile = report->profile;
    CLEANUP_FREE bool *matched = must_calloc(profile->objects.count, sizeof *matched);
    for (size_t i = 0; i < count; i++)
        TRY(match_objects(profile, patterns[i], matched));
    bool all_functions = !report->chosen.count;
    array_resize(&report->chosen, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++)
        report->chosen.items[id] =
            (all_functions || report->chosen.items[id]) && matched[profile->functions.items[id].object];
    report->objects_chosen = true;
    return NULL;
}

bool report_has_cost(const struct report *report, const int64_t *costs) {
    array_for_each (event, &report->beside)
        if (cost_or_zero(costs[*event]))
            return true;
    return cost_or_zero(costs[report->event]);
}

/* Whether it is chosen and, in a recorded profile, has some cost or calls. */
static bool report_lists(const struct report *report, const struct flat_row *row) {
    return report_shows(report, row->function) &&
           (!report->sampling.recorded || report_has_cost(report, row->inclusive) || row->calls > 0);
}

static int compare_names(const void *left_row, const void *right_row, void *context) {
    function_id left = ((const struct flat_row *)left_row)->function;
    function_id right = ((const struct flat_row *)right_row)->function;
    const struct profile *profile = ((const struct report *)context)->profile;
    return strcmp(function_name(profile, left), function_name(profile, right)) ?: COMPARE(left, right);
}

void report_sort_functions(struct report *report, enum report_sort usual) {
    static const enum flat_order orders[] = {
        [SORT_SELF] = BY_SELF, [SORT_INCLUSIVE] = BY_INCLUSIVE, [SORT_CALLS] = BY_CALLS};
    struct flat *flat = &report->flat;
    report->sort = report->sort ?: usual;
    if (!flat->rows.count || !report->profile->events.count)
        return;
    if (report->sort == SORT_NAME)
        qsort_r(flat->rows.items, flat->rows.count, sizeof *flat->rows.items, compare_names, report);
    else
        flat_sort(flat, report->event, orders[report->sort]);
}

int64_t report_least_cost(const struct report *report) {
    return report->threshold > 0
               ? (int64_t)ceill((long double)report->flat.wholes[report->event] * report->threshold / 100 - 1e-6L)
               : 0;
}

bool admit_row(const struct report *report, struct row_count *count, int64_t cost) {
    if (llabs(cost_or_zero(cost)) >= report_least_cost(report))
        return count->above_threshold++ < report->limit;
    count->below_threshold++;
    return false;
}

bool admit_function(const struct report *report, struct row_count *count, const struct flat_row *row) {
    return report_lists(report, row) &&
           admit_row(report, count, (report->sort == SORT_INCLUSIVE ? row->inclusive : row->self)[report->event]);
}
