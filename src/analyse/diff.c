#include "analyse/diff.h"

#include <math.h>
#include <string.h>

#include "analyse/exceptions.h"
#include "analyse/labels.h"
#include "analyse/unlike.h"
#include "base/memory.h"
#include "base/text.h"
#include "profile/builder.h"
#include "profile/validate.h"

static bool is_clone(const struct profile *profile, function_id id) {
    CLEANUP_FREE char *stem = name_stem(function_name(profile, id));
    return strcmp(stem, function_name(profile, id)) != 0;
}

/* Stacks then give a group's inclusive cost exactly. A graph's totals would count a call from a function to its own
 * clone twice, so those calls are taken out. */
static void move_to_leaders(struct profile *profile, event_id event, const function_id *leader_of) {
    CLEANUP_FREE bool *has_total = must_calloc(profile->functions.count, sizeof *has_total);
    array_for_each (total, &profile->totals)
        has_total[total->function = leader_of[total->function]] = true;
    array_for_each (call, &profile->calls) {
        function_id caller = profile->locations.items[call->site].function;
        function_id callee = profile->locations.items[call->target].function;
        if (caller == callee || leader_of[caller] != leader_of[callee])
            continue;
        int64_t cost = cost_or_zero(cost_at(&profile->call_costs, event, call - profile->calls.items));
        if (cost && has_total[leader_of[callee]]) {
            size_t row = array_push(&profile->totals, (struct function_total){.function = leader_of[callee]});
            cost_columns_append(&profile->total_costs, event, row, -cost);
        }
        if (call->count != ABSENT && is_clone(profile, callee))
            call->count = 0;
    }
    array_for_each (location, &profile->locations)
        location->function = leader_of[location->function];
}

static void add_side(struct diff *diff, enum side side, const struct flat *apart, const uint32_t *group_of,
                     int64_t factor) {
    struct profile *profile = diff->profiles[side];
    event_id event = diff->events[side];
    array_for_each (row, &apart->rows) {
        struct diff_figures *figures = &diff->rows.items[group_of[row->function]].sides[side];
        int64_t inclusive = cost_or_zero(row->inclusive[event]) * factor;
        if (!figures->functions || inclusive > figures->costs[BY_INCLUSIVE])
            figures->costs[BY_INCLUSIVE] = inclusive;
        if (!figures->functions++ || is_clone(profile, figures->function))
            figures->function = row->function;
        /* A recording's other events name functions too. */
        figures->present |= inclusive || cost_or_zero(row->self[event]) || row->calls > 0;
    }
    for (function_id id = 0; id < profile->functions.count; id++)
        array_push(&diff->leader_of[side], id);
    function_id *leader_of = diff->leader_of[side].items;
    array_for_each (row, &apart->rows)
        leader_of[row->function] = diff->rows.items[group_of[row->function]].sides[side].function;
    move_to_leaders(profile, event, leader_of);

    CLEANUP_FLAT struct flat together;
    flat_init(&together, profile);
    array_for_each (row, &together.rows) {
        struct diff_figures *figures = &diff->rows.items[group_of[row->function]].sides[side];
        figures->calls = row->calls;
        figures->costs[BY_SELF] = cost_or_zero(row->self[event]) * factor;
        /* A group costs at least what its costliest member does, and at most the total. */
        int64_t inclusive = cost_or_zero(row->inclusive[event]);
        inclusive = (inclusive < apart->totals[event] ? inclusive : apart->totals[event]) * factor;
        if (figures->functions > 1 && inclusive > figures->costs[BY_INCLUSIVE])
            figures->costs[BY_INCLUSIVE] = inclusive;
    }
}

/* Observations of waits differ in weight, so wall time has no margin. A pprof file counts its observations in an event.
 */
static double sample_weight(const struct profile *profile, event_id event) {
    if (is_fpe_event(profile, event))
        return 0;
    double cost = 0, samples = 0;
    event_id counter = 0;
    bool has_counter = profile->events.count > 1 && profile_find_event(profile, "samples", &counter);
    array_for_each (sample, &profile->samples) {
        int64_t its_cost = cost_or_zero(cost_at(&profile->sample_costs, event, sample - profile->samples.items));
        if (its_cost && state_is_waiting(sample->state))
            return 0;
        int64_t count = sample->count;
        if (count == ABSENT && has_counter)
            count = cost_at(&profile->sample_costs, counter, sample - profile->samples.items);
        if (its_cost && count > 0) {
            cost += fabs((double)its_cost);
            samples += (double)count;
        }
    }
    return samples > 0 ? cost / samples : 0;
}

static struct error *find_factor(const struct diff *diff, enum side side, const struct flat *flat, int64_t *factor) {
    event_id event = diff->events[side];
    uint32_t scale = diff->profiles[side]->events.items[event].scale;
    uint32_t finer_scale = diff->profiles[diff->finer]->events.items[diff->events[diff->finer]].scale;
    *factor = finer_scale / scale;
    double magnitude = fabs((double)flat->totals[event]);
    array_for_each (row, &flat->rows)
        magnitude = fmax(magnitude, fabs((double)cost_or_zero(row->self[event])) +
                                        fabs((double)cost_or_zero(row->inclusive[event])));
    if (finer_scale % scale || (*factor > 1 && magnitude * (double)*factor > (double)PROFILE_MAX_SUM))
        return error_create("the two profiles' costs cannot be brought to one scale");
    return NULL;
}

static int compare_rows(const void *left_row, const void *right_row, void *context) {
    const struct diff_row *left = left_row;
    const struct diff_row *right = right_row;
    enum flat_order order = *(const enum flat_order *)context;
    int result = COMPARE(llabs(diff_change(right, order)), llabs(diff_change(left, order)));
    result = result ?: COMPARE(right->sides[NEW].costs[order], left->sides[NEW].costs[order]);
    result = result ?: strcmp(left->name, right->name);
    result = result ?: COMPARE(left->sides[NEW].function, right->sides[NEW].function);
    return result ?: COMPARE(left->sides[OLD].function, right->sides[OLD].function);
}

static void rank_rows(struct diff *diff, struct pairing *pairing) {
    size_t kept = 0;
    for (size_t group = 0; group < diff->rows.count; group++) {
        struct diff_row row = diff->rows.items[group];
        if (row.sides[OLD].present || row.sides[NEW].present) {
            row.name = TAKE(pairing->names.items[group]);
            diff->rows.items[kept++] = row;
        }
    }
    diff->rows.count = kept;
    if (kept)
        qsort_r(diff->rows.items, kept, sizeof *diff->rows.items, compare_rows, &diff->order);
}

static void link_sides(struct diff *diff, const struct flat *new, const uint32_t *group_of) {
    while (diff->old_leader_of.count < diff->profiles[NEW]->functions.count)
        array_push(&diff->old_leader_of, -1);
    array_for_each (row, &new->rows) {
        const struct diff_figures *old = &diff->rows.items[group_of[row->function]].sides[OLD];
        if (old->functions)
            diff->old_leader_of.items[row->function] = old->function;
    }
}

static void flats_deinit(struct flat (*flats)[SIDES]) {
    flat_deinit(&(*flats)[OLD]);
    flat_deinit(&(*flats)[NEW]);
}

struct error *diff_compute(struct diff *diff) {
    const struct profile *const profiles[SIDES] = {diff->profiles[OLD], diff->profiles[NEW]};
    bool old_is_finer =
        profiles[OLD]->events.items[diff->events[OLD]].scale > profiles[NEW]->events.items[diff->events[NEW]].scale;
    diff->finer = old_is_finer ? OLD : NEW;
    CLEANUP(flats_deinit) struct flat flats[SIDES] = {0};
    int64_t factors[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        flat_init(&flats[side], profiles[side]);
        TRY(find_factor(diff, side, &flats[side], &factors[side]));
        diff->totals[side] = flats[side].totals[diff->events[side]] * factors[side];
        diff->sample_weights[side] = sample_weight(profiles[side], diff->events[side]) * (double)factors[side];
    }
    warn_of_unlike_runs(diff);
    CLEANUP_PAIRING struct pairing pairing;
    pairing_init(&pairing, profiles, flats);
    array_resize(&diff->rows, pairing.names.count);
    for (enum side side = OLD; side < SIDES; side++)
        add_side(diff, side, &flats[side], pairing.group_of[side].items, factors[side]);
    link_sides(diff, &flats[NEW], pairing.group_of[NEW].items);
    rank_rows(diff, &pairing);
    return NULL;
}

void diff_deinit(struct diff *diff) {
    array_for_each (row, &diff->rows)
        free(row->name);
    array_deinit(&diff->rows);
    text_list_deinit(&diff->warnings);
    array_deinit(&diff->leader_of[OLD]);
    array_deinit(&diff->leader_of[NEW]);
    array_deinit(&diff->old_leader_of);
}

/* A function's samples are taken to be a Poisson count, whose variance is its mean. One sample is added, as the normal
 * curve is too narrow for a few. */
double diff_margin(const struct diff *diff, int64_t old, int64_t new) {
    const double z = 1.96;
    const double *weights = diff->sample_weights;
    double variance = weights[OLD] * fabs((double)old) + weights[NEW] * fabs((double)new);
    return z * sqrt(variance) + fmax(weights[OLD], weights[NEW]);
}

bool diff_is_noise(const struct diff *diff, int64_t old, int64_t new) {
    return diff_is_sampled(diff) && fabs((double)(new - old)) <= diff_margin(diff, old, new);
}

bool diff_exceeds(const struct diff *diff, long double percent) {
    /* The slack keeps growth of exactly a percentage such as 0.3, which has no binary form, from passing it. */
    const long double slack = 1 + 1e-15L;
    long double growth = diff->totals[NEW] - diff->totals[OLD];
    return 100 * growth > percent * slack * llabs(diff->totals[OLD]);
}
