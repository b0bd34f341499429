#include "analyse/flat.h"

#include <string.h>

#include "analyse/sampling.h"
#include "analyse/stacks.h"
#include "base/memory.h"

static struct flat_row *row_at(struct flat *flat, const struct profile *profile, location_id location) {
    return &flat->rows.items[profile->locations.items[location].function];
}

static void add_cost(int64_t *sum, int64_t cost) {
    *sum = cost_add(*sum, cost);
}

static void add_call_counts(struct flat *flat, const struct profile *profile, bool *named) {
    array_for_each (call, &profile->calls) {
        named[row_at(flat, profile, call->target)->function] = true;
        add_cost(&row_at(flat, profile, call->target)->calls, call->count);
    }
}

/* Marks the functions of graph facts. Where calls were followed, one that no call reaches was called 0 times. */
static void add_graph_functions(struct flat *flat, const struct profile *profile, bool *named) {
    array_for_each (self, &profile->selves)
        named[row_at(flat, profile, self->location)->function] = true;
    array_for_each (total, &profile->totals)
        named[total->function] = true;
    array_for_each (call, &profile->calls)
        named[row_at(flat, profile, call->site)->function] = true;
    array_for_each (row, &flat->rows)
        if (named[row->function] && (profile->calls.count || (profile->totals.count && profile->selves.count)))
            row->calls = 0;
    array_for_each (call, &profile->calls)
        row_at(flat, profile, call->target)->calls = ABSENT;
    add_call_counts(flat, profile, named);
}

/* A function with no total gets the cost of itself and its calls to others. Recursion can make that too low or, in
 * another tool's graph, too high. */
static void estimate_missing_totals(struct flat *flat, const struct profile *profile, event_id event, bool *estimated) {
    CLEANUP_FREE int64_t *estimates = must_reallocarray(NULL, flat->rows.count, sizeof *estimates);
    int64_t total = 0;
    array_for_each (row, &flat->rows) {
        estimates[row->function] = row->self[event];
        total += cost_or_zero(row->self[event]);
    }
    for (size_t i = 0; i < profile->calls.count; i++) {
        function_id caller = row_at(flat, profile, profile->calls.items[i].site)->function;
        function_id callee = row_at(flat, profile, profile->calls.items[i].target)->function;
        int64_t cost = cost_at(&profile->call_costs, event, i);
        if (cost == ABSENT)
            continue;
        add_cost(&estimates[caller], caller == callee ? 0 : cost);
        add_cost(&estimates[callee], 0);
    }
    array_for_each (row, &flat->rows) {
        int64_t estimate = estimates[row->function];
        if (row->inclusive[event] != ABSENT || estimate == ABSENT)
            continue;
        bool passes_total = estimate > total && cost_or_zero(row->self[event]) <= total;
        row->inclusive[event] = passes_total ? total : estimate;
        estimated[row->function] |= estimate != 0;
    }
}

static void add_graph_costs(struct flat *flat, const struct profile *profile, event_id event) {
    for (size_t i = 0; i < profile->selves.count; i++)
        add_cost(&row_at(flat, profile, profile->selves.items[i].location)->self[event],
                 cost_at(&profile->self_costs, event, i));
    for (size_t i = 0; i < profile->totals.count; i++)
        add_cost(&flat->rows.items[profile->totals.items[i].function].inclusive[event],
                 cost_at(&profile->total_costs, event, i));
}

static void add_stacks(struct flat *flat, const struct profile *profile, bool *named) {
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init(&costs, profile);
    array_for_each (sample, &profile->samples) {
        struct flat_row *row = &flat->rows.items[node_function(profile, sample->node)];
        for (event_id event = 0; event < profile->events.count; event++)
            if (cost_or_zero(cost_at(&profile->sample_costs, event, sample - profile->samples.items)))
                row->samples[event] += cost_or_zero(sample->count);
    }
    for (node_id node = 0; node < profile->nodes.count; node++) {
        struct flat_row *row = &flat->rows.items[node_function(profile, node)];
        named[row->function] |= costs.sampled.items[node];
        for (event_id event = 0; event < profile->events.count; event++) {
            add_cost(&row->self[event], cost_at(&costs.self, event, node));
            add_cost(&row->inclusive[event], cost_at(&costs.inclusive, event, node));
        }
    }
}

static void create_rows(struct flat *flat, const struct profile *profile) {
    size_t events = profile->events.count;
    size_t cells = 3 * events * profile->functions.count;
    flat->storage = must_reallocarray(NULL, cells, sizeof *flat->storage);
    for (size_t i = 0; i < cells; i++)
        flat->storage[i] = ABSENT;
    for (function_id function = 0; function < profile->functions.count; function++) {
        int64_t *self = flat->storage + 3 * events * function;
        int64_t *samples = memset(self + 2 * events, 0, events * sizeof *samples);
        array_push(&flat->rows, (struct flat_row){function, ABSENT, self, self + events, samples});
    }
}

static void keep_named_rows(struct flat *flat, const struct profile *profile, const bool *named) {
    size_t kept = 0;
    array_for_each (row, &flat->rows) {
        if (!named[row->function])
            continue;
        for (event_id event = 0; event < profile->events.count; event++) {
            /* A function that was called and that no sample hit was measured all the same. */
            if (has_calls_beside_stacks(profile))
                row->inclusive[event] = cost_or_zero(row->inclusive[event]);
            if (row->inclusive[event] != ABSENT)
                row->self[event] = cost_or_zero(row->self[event]);
            flat->totals[event] += cost_or_zero(row->self[event]);
            flat->samples[event] += row->samples[event];
        }
        flat->rows.items[kept++] = *row;
    }
    flat->rows.count = kept;
}

static int64_t sum_of_sizes(const struct cost_columns *costs, event_id event) {
    int64_t sum = 0;
    array_for_each (cost, &costs->by_event[event])
        sum += llabs(cost_or_zero(*cost));
    return sum;
}

int64_t profile_whole(const struct profile *profile, event_id event) {
    return sum_of_sizes(&profile->self_costs, event) + sum_of_sizes(&profile->sample_costs, event);
}

void flat_init(struct flat *flat, const struct profile *profile) {
    *flat = (struct flat){0};
    create_rows(flat, profile);
    CLEANUP_FREE bool *named = must_calloc(profile->functions.count, sizeof *named);
    CLEANUP_FREE bool *estimated = must_calloc(profile->functions.count, sizeof *estimated);
    add_graph_functions(flat, profile, named);
    for (event_id event = 0; event < profile->events.count; event++) {
        flat->wholes[event] = profile_whole(profile, event);
        add_graph_costs(flat, profile, event);
        estimate_missing_totals(flat, profile, event, estimated);
    }
    add_stacks(flat, profile, named);
    keep_named_rows(flat, profile, named);
    array_for_each (row, &flat->rows)
        flat->estimated += estimated[row->function];
}

void flat_deinit(struct flat *flat) {
    array_deinit(&flat->rows);
    free(flat->storage);
}

void flat_cap(struct flat *flat, size_t events) {
    array_for_each (row, &flat->rows)
        for (event_id event = 0; event < events; event++)
            cost_cap(&row->inclusive[event], flat->wholes[event]);
}

struct sort_key {
    event_id event;
    enum flat_order order;
};

static int compare_rows(const void *left_row, const void *right_row, void *context) {
    const struct flat_row *left = left_row;
    const struct flat_row *right = right_row;
    const struct sort_key *key = context;
    int by_self = COMPARE(cost_size(right->self[key->event]), cost_size(left->self[key->event]));
    int by_inclusive = COMPARE(cost_size(right->inclusive[key->event]), cost_size(left->inclusive[key->event]));
    /* Of two with one inclusive cost, the one with less of its own is the likelier caller. */
    int order = key->order == BY_INCLUSIVE ? by_inclusive ?: -by_self : by_self ?: by_inclusive;
    if (key->order == BY_CALLS)
        order = COMPARE(right->calls, left->calls) ?: order;
    return order ?: COMPARE(left->function, right->function);
}

void flat_sort(struct flat *flat, event_id event, enum flat_order order) {
    qsort_r(flat->rows.items, flat->rows.count, sizeof *flat->rows.items, compare_rows,
            &(struct sort_key){event, order});
}
