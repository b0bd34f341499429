#include "page/facts.h"

#include <string.h>

#include "analyse/exceptions.h"
#include "analyse/job.h"
#include "analyse/mpi_calls.h"
#include "base/memory.h"
#include "present/diff_view.h"
#include "present/json.h"
#include "present/views.h"

static json_t *sampling_facts(const struct report *report) {
    const struct sampling *sampling = &report->sampling;
    const int64_t *by_quality = sampling->by_quality;
    if (!sampling->recorded)
        return json_null();
    return OBJECT_VALUE(
        {"samples", json_integer(sampling->samples)}, {"complete", json_integer(by_quality[STACK_COMPLETE])},
        {"inferred", json_integer(by_quality[STACK_INFERRED])}, {"guessed", json_integer(by_quality[STACK_GUESSED])},
        {"cut", json_integer(by_quality[STACK_CUT])}, {"missing", json_integer(by_quality[STACK_MISSING])},
        {"lost", count_or_null(sampling->lost)}, {"sampledCpu", json_integer(sampling->sampled_cpu)},
        {"stacklessCpu", json_integer(sampling->stackless_cpu)},
        {"kernelTotalCpu", count_or_null(sampling->kernel_total)},
        {"margin", json_real(report_has_margins(report) ? report_margin(report, sampling->samples / 2) : 0)});
}

static json_t *waits_value(const struct profile *profile, const struct waits *waits) {
    json_t *array = allocated(json_array());
    array_for_each (wait, &waits->rows)
        append_value(array, OBJECT_VALUE({"function", json_integer(profile->locations.items[wait->site].function)},
                                         {"location", json_integer(wait->site)}, {"callee", json_integer(wait->callee)},
                                         {"state", json_integer(wait->state)}, {"idle", json_boolean(wait->idle)},
                                         {"threads", json_integer(wait->threads)}, {"time", json_integer(wait->time)},
                                         {"longest", json_integer(wait->longest)}));
    return array;
}

static json_t *rank_warnings_value(const struct profile *profile) {
    CLEANUP_JOB struct job job;
    job_init(&job, profile);
    return texts_value(&job.warnings);
}

static json_t *mpi_calls_value(const struct profile *profile) {
    CLEANUP_MPI_CALLS struct mpi_calls calls;
    mpi_calls_init(&calls, profile);
    json_t *array = allocated(json_array());
    array_for_each (name, &calls.names.entries)
        append_value(array, OBJECT_VALUE({"name", text_value(name->bytes)}, {"functions", json_array()}));
    for (function_id id = 0; id < profile->functions.count; id++)
        if (calls.of_function[id])
            append_value(json_object_get(json_array_get(array, calls.of_function[id] - 1), "functions"),
                         json_integer(id));
    return array;
}

static json_t *exception_sites_value(const struct profile *profile) {
    json_t *array = allocated(json_array());
    CLEANUP_FREE bool *is_listed = must_calloc(profile->nodes.count, sizeof *is_listed);
    for (event_id event = 0; event < profile->events.count; event++) {
        size_t rows = is_fpe_event(profile, event) ? profile->samples.count : 0;
        for (size_t row = 0; row < rows; row++) {
            node_id node = profile->samples.items[row].node;
            if (is_listed[node] || cost_at(&profile->sample_costs, event, row) <= 0)
                continue;
            is_listed[node] = true;
            struct exception_site site = exception_site_of(profile, node);
            append_value(array, OBJECT_VALUE({"node", json_integer(node)}, {"caller", json_integer(site.caller)},
                                             {"callee", json_integer(site.callee)}, {"file", json_integer(site.file)},
                                             {"line", json_integer(site.line)}));
        }
    }
    return array;
}

static json_t *exception_facts(const struct profile *profile) {
    CLEANUP_EXCEPTIONS struct exceptions exceptions;
    exceptions_init(&exceptions, profile);
    if (!exceptions.were_counted)
        return json_null();
    json_t *bounds = allocated(json_array());
    for (int kind = 0; kind < FPE_KINDS; kind++)
        append_value(bounds, json_boolean(exceptions.is_lower_bound[kind]));
    return OBJECT_VALUE({"sites", exception_sites_value(profile)}, {"isLowerBound", bounds});
}

static json_t *profile_facts(const struct titled_profile *side) {
    const struct profile *profile = side->profile;
    CLEANUP_REPORT struct report report;
    report_init(&report, profile, sampling_of(profile, 0).cpu);
    CLEANUP_WAITS struct waits waits;
    waits_init(&waits, profile, &report.sampling, NULL);
    return OBJECT_VALUE({"title", text_value(side->title)}, {"baseTitle", json_null()},
                        {"warnings", texts_value(&report.warnings)}, {"sampling", sampling_facts(&report)},
                        {"waits", waits_value(profile, &waits)}, {"mostlyWaited", json_boolean(mostly_waited(&waits))},
                        {"comparisonWarnings", json_array()}, {"rankWarnings", rank_warnings_value(profile)},
                        {"mpiCalls", mpi_calls_value(profile)}, {"wasFiltered", json_boolean(side->is_filtered)},
                        {"exceptions", exception_facts(profile)});
}

/* By leader; NULL for a group with no cost in the compared event. The caller frees it. */
static const struct diff_row **rows_by_leader(const struct diff *diff, enum side side) {
    const struct diff_row **rows = must_calloc(diff->leader_of[side].count, sizeof(const struct diff_row *));
    array_for_each (row, &diff->rows)
        if (row->sides[side].functions)
            rows[row->sides[side].function] = row;
    return rows;
}

static json_t *noise_value(const struct diff *diff, enum side side, enum flat_order order) {
    CLEANUP_FREE const struct diff_row **rows = rows_by_leader(diff, side);
    json_t *array = allocated(json_array());
    array_for_each (leader, &diff->leader_of[side]) {
        const struct diff_row *row = rows[*leader];
        append_value(array, json_boolean(!row || diff_is_noise(diff, row->sides[OLD].costs[order],
                                                               row->sides[NEW].costs[order])));
    }
    return array;
}

static json_t *leaders_value(const struct diff *diff, enum side side) {
    json_t *array = allocated(json_array());
    array_for_each (leader, &diff->leader_of[side])
        append_value(array, json_integer(*leader));
    return array;
}

static json_t *partners_value(const struct diff *diff) {
    json_t *array = allocated(json_array());
    array_for_each (partner, &diff->old_leader_of)
        append_value(array, json_integer(*partner));
    return array;
}

static json_t *comparison_facts(const struct comparison *comparison) {
    const struct diff *diff = &comparison->diff;
    const struct profile *new = diff->profiles[NEW];
    const struct report *report = &comparison->reports[NEW];
    bool sampled = diff_is_sampled(diff);
    return OBJECT_VALUE({"baseTitle", text_value(comparison->paths[OLD])},
                        {"comparisonWarnings", texts_value(&report->warnings)}, {"baseOf", partners_value(diff)},
                        {"leaderOf", leaders_value(diff, NEW)}, {"baseLeaderOf", leaders_value(diff, OLD)},
                        {"comparedEvent", string_or_null(new, new->events.items[diff->events[NEW]].name)},
                        {"withinNoise", sampled ? noise_value(diff, NEW, BY_SELF) : NULL},
                        {"inclusiveWithinNoise", sampled ? noise_value(diff, NEW, BY_INCLUSIVE) : NULL},
                        {"baseWithinNoise", sampled ? noise_value(diff, OLD, BY_SELF) : NULL});
}

static struct error *choose_shared_event(struct comparison *comparison) {
    struct diff *diff = &comparison->diff;
    const struct profile *old = diff->profiles[OLD], *new = diff->profiles[NEW];
    array_for_each (event, &new->events) {
        diff->events[NEW] = event - new->events.items;
        if (profile_find_event(old, profile_text(new, event->name), &diff->events[OLD]) &&
            strcmp(profile_text(old, old->events.items[diff->events[OLD]].unit), profile_text(new, event->unit)) == 0)
            return NULL;
    }
    return error_create("%s and %s share no event; 'tacho diff --old-event' pairs two by hand", comparison->paths[OLD],
                        comparison->paths[NEW]);
}

static struct error *add_comparison(json_t *facts, const struct titled_profile sides[SIDES]) {
    /* A diff changes its profiles. */
    CLEANUP_PROFILE struct profile *old = profile_copy(sides[OLD].profile);
    CLEANUP_PROFILE struct profile *new = profile_copy(sides[NEW].profile);
    CLEANUP_COMPARISON struct comparison comparison = {.paths = {sides[OLD].title, sides[NEW].title},
                                                       .diff = {.profiles = {old, new}}};
    TRY(choose_shared_event(&comparison));
    TRY(comparison_init(&comparison));
    if (json_object_update_new(facts, comparison_facts(&comparison)) != 0)
        out_of_memory();
    return NULL;
}

struct error *page_add_facts(struct page *page, const char *name, const struct titled_profile sides[SIDES]) {
    json_auto_t *facts = profile_facts(&sides[NEW]);
    if (sides[OLD].profile)
        TRY(add_comparison(facts, sides));
    page_add_json(page, name, json_incref(facts));
    return NULL;
}
