#include "formats/import/cycles.h"

#include "base/memory.h"
#include "base/text.h"
#include "formats/import/components.h"
#include "profile/builder.h"

/* The graph has a vertex for each row of the profile's totals, and an edge for each of its calls. */
struct graph {
    struct profile *profile;
    struct map sections;     /* by thread and part */
    struct map vertices;     /* by section and function */
    ARRAY(uint32_t) section; /* by vertex */
    ARRAY(uint32_t) of_self; /* the vertex of each self cost */
    ARRAY(struct edge) edges;
    uint32_t *component;
    bool *is_bound; /* by function: its cost may be too high */
};

/* One event's costs at a vertex. "Inner" calls stay within a cycle, and calls of a function to itself are left out. */
struct flow {
    bool measured;
    bool has_own_facts;
    bool in_cycle;
    int64_t self, outer_in, inner_in, outer_out, inner_out;
    int64_t cycle_cost, cycle_in; /* at the vertex that stands for the component */
    int64_t inclusive;
};

static void graph_deinit(struct graph *graph) {
    map_deinit(&graph->sections);
    map_deinit(&graph->vertices);
    array_deinit(&graph->section);
    array_deinit(&graph->of_self);
    array_deinit(&graph->edges);
    free(graph->component);
    free(graph->is_bound);
}

static inline __attribute__((always_inline)) uint32_t vertex_at(struct graph *graph, thread_id thread, part_id part,
                                                                location_id location, uint32_t likely) {
    struct profile *profile = graph->profile;
    function_id function = profile->locations.items[location].function;
    if (likely < profile->totals.count) {
        const struct function_total *total = &profile->totals.items[likely];
        if (total->function == function && total->thread == thread && total->part == part)
            return likely;
    }
    uint32_t section = map_get_or_set(&graph->sections, map_pair_key(thread, part), graph->sections.count);
    uint32_t vertex = map_get_or_set(&graph->vertices, map_pair_key(section, function), profile->totals.count);
    if (vertex == profile->totals.count) {
        array_push(&profile->totals, (struct function_total){thread, part, function});
        array_push(&graph->section, section);
    }
    return vertex;
}

static void build_graph(struct graph *graph) {
    struct profile *profile = graph->profile;
    uint32_t last = 0;
    array_reserve(&graph->of_self, profile->selves.count);
    array_for_each (self, &profile->selves)
        array_push(&graph->of_self, last = vertex_at(graph, self->thread, self->part, self->location, last));
    array_for_each (call, &profile->calls) {
        last = vertex_at(graph, call->thread, call->part, call->site, last);
        array_push(&graph->edges, (struct edge){last, vertex_at(graph, call->thread, call->part, call->target, last)});
    }
    graph->component = find_components(profile->totals.count, graph->edges.items, graph->edges.count);
    graph->is_bound = must_calloc(profile->functions.count, sizeof *graph->is_bound);
}

static bool is_inner(const struct graph *graph, struct edge edge) {
    return graph->component[edge.from] == graph->component[edge.to];
}

static void add_flows(const struct graph *graph, event_id event, struct flow *flows) {
    const struct profile *profile = graph->profile;
    for (size_t row = 0; row < profile->selves.count; row++) {
        int64_t cost = cost_at(&profile->self_costs, event, row);
        struct flow *flow = &flows[graph->of_self.items[row]];
        flow->self += cost_or_zero(cost);
        flow->measured |= cost != ABSENT;
        flow->has_own_facts = true;
    }
    for (size_t row = 0; row < graph->edges.count; row++) {
        int64_t cost = cost_at(&profile->call_costs, event, row);
        struct edge edge = graph->edges.items[row];
        struct flow *from = &flows[edge.from];
        struct flow *to = &flows[edge.to];
        if (cost == ABSENT)
            continue;
        from->measured = to->measured = from->has_own_facts = true;
        if (edge.from == edge.to)
            continue;
        bool inner = is_inner(graph, edge);
        *(inner ? &from->inner_out : &from->outer_out) += cost;
        *(inner ? &to->inner_in : &to->outer_in) += cost;
        to->in_cycle |= inner;
    }
    for (size_t vertex = 0; vertex < graph->section.count; vertex++) {
        flows[graph->component[vertex]].cycle_cost += flows[vertex].self + flows[vertex].outer_out;
        flows[graph->component[vertex]].cycle_in += flows[vertex].outer_in;
    }
}

static int64_t smaller(int64_t left, int64_t right) {
    return left < right ? left : right;
}

static int64_t larger(int64_t left, int64_t right) {
    return left > right ? left : right;
}

static int64_t member_cost(const struct flow *flow, const struct flow *cycle, bool *exact) {
    int64_t own = flow->self + flow->outer_out;
    int64_t called = flow->outer_in + flow->inner_in;
    /* What no caller explains was spent with a member at the root of the stack. */
    int64_t cycle_as_root = larger(cycle->cycle_cost - cycle->cycle_in, 0);
    int64_t as_root = smaller(larger(own + flow->inner_out - called, 0), cycle_as_root);
    int64_t cost = larger(own, smaller(called + as_root, cycle->cycle_cost));
    *exact = cost <= larger(own, flow->outer_in);
    return cost;
}

static int64_t scaled(int64_t cost, int64_t wanted_sum, int64_t sum) {
    if (sum <= wanted_sum || sum <= 0)
        return cost;
    return (int64_t)((__int128)cost * larger(wanted_sum, 0) / sum);
}

static void fit_calls(const struct graph *graph, event_id event, const struct flow *flows, const int64_t *ceilings) {
    __auto_type column = &graph->profile->call_costs.by_event[event];
    for (size_t row = 0; row < graph->edges.count && row < column->count; row++) {
        int64_t *cost = &column->items[row];
        struct edge edge = graph->edges.items[row];
        const struct flow *to = &flows[edge.to];
        if (*cost == ABSENT)
            continue;
        if (edge.from == edge.to)
            *cost = 0;
        else if (is_inner(graph, edge))
            *cost = scaled(*cost, to->inclusive - to->outer_in, to->inner_in);
        else
            *cost = scaled(*cost, ceilings[graph->section.items[edge.to]], to->outer_in);
    }
}

/* Returns whether the file's calls cost more than all that it measured. */
static bool settle_event(struct graph *graph, event_id event) {
    struct profile *profile = graph->profile;
    CLEANUP_FREE struct flow *flows = must_calloc(profile->totals.count, sizeof *flows);
    add_flows(graph, event, flows);
    /* The section's total. Where costs can be negative, as of memory freed, a part may rightly pass the whole. */
    CLEANUP_FREE int64_t *ceilings = must_calloc(graph->sections.count, sizeof *ceilings);
    for (size_t vertex = 0; vertex < graph->section.count; vertex++)
        ceilings[graph->section.items[vertex]] += larger(flows[vertex].self, 0);

    bool overdrawn = false;
    for (size_t vertex = 0; vertex < graph->section.count; vertex++) {
        struct flow *flow = &flows[vertex];
        bool exact = true;
        int64_t cost = flow->in_cycle        ? member_cost(flow, &flows[graph->component[vertex]], &exact)
                       : flow->has_own_facts ? flow->self + flow->outer_out
                                             : flow->outer_in;
        int64_t ceiling = ceilings[graph->section.items[vertex]];
        /* Callgrind's open calls include a few instructions that it never gives to a function. */
        overdrawn |= larger(cost, flow->outer_in) - ceiling > ceiling / 1000;
        flow->inclusive = smaller(cost, ceiling);
        graph->is_bound[profile->totals.items[vertex].function] |= !exact;
        cost_columns_append(&profile->total_costs, event, vertex, flow->measured ? flow->inclusive : ABSENT);
    }
    fit_calls(graph, event, flows, ceilings);
    return overdrawn;
}

void add_function_totals(struct profile *profile, const char *file) {
    CLEANUP(graph_deinit) struct graph graph = {.profile = profile};
    /* With no calls, as from cachegrind, only self costs are known. */
    if (!profile->calls.count)
        return;
    build_graph(&graph);
    for (event_id event = 0; event < profile->events.count; event++)
        if (settle_event(&graph, event))
            profile_warn(profile, "calls in %s cost more %s than its total, so inclusive costs are capped at the total",
                         file, profile_text(profile, profile->events.items[event].name));
    size_t bounds = 0;
    for (function_id function = 0; function < profile->functions.count; function++)
        bounds += graph.is_bound[function];
    if (bounds)
        profile_warn(profile, "%s has cycles of calls, so the inclusive cost of %zu function%s in them is an estimate",
                     file, bounds, plural(bounds));
}
