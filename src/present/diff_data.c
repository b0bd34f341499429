/* A diff as JSON and CSV, whose rows have the same keys. */
#include <math.h>

#include "present/diff_view.h"
#include "present/json.h"

static const char *const csv_keys[] = {"name",
                                       "object",
                                       "file",
                                       "line",
                                       "status",
                                       "old_self",
                                       "new_self",
                                       "self_change",
                                       "self_margin",
                                       "old_inclusive",
                                       "new_inclusive",
                                       "inclusive_change",
                                       "inclusive_margin",
                                       "old_calls",
                                       "new_calls",
                                       "noise",
                                       NULL};

static json_t *cost_value(const struct diff *diff, int64_t cost) {
    uint32_t scale = diff->profiles[diff->finer]->events.items[diff->events[diff->finer]].scale;
    return scale == 1 ? json_integer(cost) : json_real((double)cost / scale);
}

static json_t *side_value(const struct diff *diff, const struct diff_figures *figures, enum flat_order order) {
    return figures->present ? cost_value(diff, figures->costs[order]) : json_null();
}

static json_t *margin_value(const struct diff *diff, int64_t old, int64_t new) {
    return diff_is_sampled(diff) ? cost_value(diff, llround(diff_margin(diff, old, new))) : json_null();
}

static json_t *noise_value(const struct diff *diff, int64_t old, int64_t new) {
    return diff_is_sampled(diff) ? json_boolean(diff_is_noise(diff, old, new)) : json_null();
}

static const char *status_of(const struct diff_row *row) {
    const struct diff_figures *old = &row->sides[OLD], *new = &row->sides[NEW];
    if (old->present != new->present)
        return new->present ? "new" : "vanished";
    bool calls_differ = old->calls != new->calls && old->calls != ABSENT &&new->calls != ABSENT;
    return diff_change(row, BY_SELF) || diff_change(row, BY_INCLUSIVE) || calls_differ ? "changed" : "same";
}

static json_t *row_value(const struct diff *diff, const struct diff_row *row) {
    const struct diff_figures *old = &row->sides[OLD], *new = &row->sides[NEW];
    const struct profile *profile = diff->profiles[new->present ? NEW : OLD];
    const struct function *function = &profile->functions.items[new->present ? new->function : old->function];
    return OBJECT_VALUE(
        {"name", text_value(row->name)},
        {"object", string_or_null(profile, profile->objects.items[function->object].path)},
        {"file", string_or_null(profile, function->file)}, {"line", positive_or_null(function->line)},
        {"status", json_string(status_of(row))}, {"old_self", side_value(diff, old, BY_SELF)},
        {"new_self", side_value(diff, new, BY_SELF)}, {"self_change", cost_value(diff, diff_change(row, BY_SELF))},
        {"self_margin", margin_value(diff, old->costs[BY_SELF], new->costs[BY_SELF])},
        {"old_inclusive", side_value(diff, old, BY_INCLUSIVE)}, {"new_inclusive", side_value(diff, new, BY_INCLUSIVE)},
        {"inclusive_change", cost_value(diff, diff_change(row, BY_INCLUSIVE))},
        {"inclusive_margin", margin_value(diff, old->costs[BY_INCLUSIVE], new->costs[BY_INCLUSIVE])},
        {"old_calls", count_or_null(old->present ? old->calls : ABSENT)},
        {"new_calls", count_or_null(new->present ? new->calls : ABSENT)},
        {"noise", noise_value(diff, old->costs[diff->order], new->costs[diff->order])});
}

static json_t *total_value(const struct diff *diff) {
    int64_t old = diff->totals[OLD], new = diff->totals[NEW];
    const struct profile *profile = diff->profiles[NEW];
    return OBJECT_VALUE({"event", string_or_null(profile, profile->events.items[diff->events[NEW]].name)},
                        {"old", cost_value(diff, old)}, {"new", cost_value(diff, new)},
                        {"change", cost_value(diff, new - old)},
                        {"percent", old ? json_real(100 * (double)(new - old) / fabs((double)old)) : json_null()},
                        {"margin", diff->by_function ? margin_value(diff, old, new) : json_null()},
                        {"noise", diff->by_function ? noise_value(diff, old, new) : json_null()});
}

void print_diff_data(struct comparison *comparison, bool csv, FILE *stream) {
    const struct diff *diff = &comparison->diff;
    comparison->reports[NEW].csv_keys = csv ? csv_keys : NULL;
    struct document document = document_open(&comparison->reports[NEW], stream);
    document_member(&document, "diff", total_value(diff));
    array_for_each (row, &diff->rows)
        if (!ferror(stream))
            document_row(&document, row_value(diff, row));
    document_close(&document);
}
