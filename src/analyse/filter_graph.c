#include <math.h>
#include <string.h>

#include "analyse/filter_steps.h"
#include "analyse/flow.h"
#include "analyse/labels.h"
#include "base/memory.h"
#include "base/text.h"
#include "profile/builder.h"

struct splitter {
    struct profile *profile;
    struct flow flow;
    bool keep_inside;
};

/* `carry` takes up the rounding, or many small costs would all be rounded the same way. */
static int64_t kept_part(const struct splitter *splitter, int64_t value, long double inside, long double *carry) {
    if (value == ABSENT)
        return ABSENT;
    int64_t part = inside >= 1 ? value : 0;
    if (inside > 0 && inside < 1 && value) {
        long double exact = inside * value + (carry ? *carry : 0);
        part = llroundl(exact);
        if (carry)
            *carry = exact - part;
    }
    return splitter->keep_inside ? part : value - part;
}

static void split_cost(const struct splitter *splitter, struct cost_columns *costs, event_id event, size_t row,
                       long double inside, long double *carry) {
    if (row < costs->by_event[event].count)
        costs->by_event[event].items[row] = kept_part(splitter, cost_at(costs, event, row), inside, carry);
}

static struct flow_vertex *vertex_at(struct splitter *splitter, thread_id thread, part_id part, location_id location) {
    return flow_vertex_of(&splitter->flow, thread, part, splitter->profile->locations.items[location].function);
}

static long double either(long double above, long double below) {
    return below >= 1 ? 1 : above + (1 - above) * below;
}

static void split_costs(struct splitter *splitter, event_id event) {
    struct profile *profile = splitter->profile;
    struct flow *flow = &splitter->flow;
    CLEANUP_FREE long double *carries = must_calloc(flow->vertices.count, sizeof *carries);
    array_for_each (self, &profile->selves) {
        const struct flow_vertex *vertex = vertex_at(splitter, self->thread, self->part, self->location);
        split_cost(splitter, &profile->self_costs, event, self - profile->selves.items,
                   flow_share_at(flow, vertex, self->location), &carries[vertex - flow->vertices.items]);
    }
    for (size_t row = 0; row < profile->calls.count; row++) {
        const uint32_t *ends = flow->edges.items[row].ends;
        long double above =
            flow_share_at(flow, &flow->vertices.items[ends[FLOW_CALLER]], profile->calls.items[row].site);
        split_cost(splitter, &profile->call_costs, event, row,
                   either(above, flow->vertices.items[ends[FLOW_CALLEE]].below), NULL);
    }
    memset(carries, 0, flow->vertices.count * sizeof *carries);
    array_for_each (total, &profile->totals) {
        const struct flow_vertex *vertex = flow_vertex_of(flow, total->thread, total->part, total->function);
        split_cost(splitter, &profile->total_costs, event, total - profile->totals.items,
                   either(vertex->above, vertex->below), &carries[vertex - flow->vertices.items]);
    }
}

/* A call on the way to the marked code keeps its whole count. */
static void split_counts(struct splitter *splitter) {
    struct profile *profile = splitter->profile;
    struct flow *flow = &splitter->flow;
    array_for_each (call, &profile->calls) {
        const struct flow_vertex *caller = vertex_at(splitter, call->thread, call->part, call->site);
        const struct flow_vertex *callee = vertex_at(splitter, call->thread, call->part, call->target);
        bool whole = callee->marked || (splitter->keep_inside && callee->reaches_marked);
        call->count = kept_part(splitter, call->count, whole ? 1 : flow_share_at(flow, caller, call->site), NULL);
    }
    array_for_each (jump, &profile->jumps) {
        long double inside = flow_share_at(flow, vertex_at(splitter, jump->thread, jump->part, jump->site), jump->site);
        jump->executed = kept_part(splitter, jump->executed, inside, NULL);
        jump->taken = kept_part(splitter, jump->taken, inside, NULL);
    }
}

static void drop_empty_rows(struct profile *profile, enum table_kind kind) {
    const struct table *table = &profile_tables[kind];
    const struct cost_columns *costs = table_costs(table, profile);
    size_t count = table_rows(table, profile)->count;
    CLEANUP_FREE bool *kept = must_calloc(count, sizeof *kept);
    for (size_t row = 0; row < count; row++) {
        for_each_column (column, table)
            kept[row] |=
                column->holds == HOLDS_COUNT && (int64_t)column_get(column, table_row(table, profile, row)) > 0;
        for (event_id event = 0; costs && event < profile->events.count; event++)
            kept[row] |= cost_or_zero(cost_at(costs, event, row)) != 0;
    }
    filter_rows(profile, kind, kept);
}

static void warn_of_estimates(struct splitter *splitter) {
    struct profile *profile = splitter->profile;
    const char *option = splitter->keep_inside ? "--focus" : "--ignore";
    if (!profile->calls.count)
        profile_warn(profile, "the profile has no calls, so %s goes by a function's own cost alone", option);
    CLEANUP_MAP struct map uncertain = {0};
    const struct flow_vertex *costliest = NULL;
    array_for_each (vertex, &splitter->flow.vertices) {
        if (!flow_is_uncertain(&splitter->flow, vertex))
            continue;
        map_set(&uncertain, vertex->function, true);
        if (!costliest || vertex->inclusive > costliest->inclusive)
            costliest = vertex;
    }
    if (costliest)
        profile_warn(profile,
                     "%s is an estimate, since the profile has calls but no stacks: the costs and calls of %zu "
                     "function%s with several callers are divided in proportion; the costliest is %.80s",
                     option, uncertain.count, plural(uncertain.count), function_name(profile, costliest->function));
}

void filter_graph(struct profile *profile, const bool *marked_locations, bool keep_inside) {
    struct splitter splitter = {.profile = profile, .keep_inside = keep_inside};
    flow_init(&splitter.flow, profile, marked_locations);
    /* Counts go by the first event, and change last since solving reads them. */
    event_id first = 0;
    while (first + 1 < profile->events.count && !profile->self_costs.by_event[first].count)
        first++;
    splitter.flow.first_event = first;
    for (event_id event = profile->events.count; event-- > first;) {
        if (event > first && !profile->self_costs.by_event[event].count && !profile->call_costs.by_event[event].count)
            continue;
        flow_solve(&splitter.flow, event);
        split_costs(&splitter, event);
    }
    split_counts(&splitter);
    warn_of_estimates(&splitter);
    flow_deinit(&splitter.flow);
    for (enum table_kind kind = TABLE_SELVES; kind <= TABLE_TOTALS; kind++)
        drop_empty_rows(profile, kind);
}
