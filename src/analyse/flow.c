#include "analyse/flow.h"

#include <math.h>

#include "base/memory.h"

/* One sweep settles a graph with no cycles. */
enum { MOST_SWEEPS = 24 };

#define for_each_call(row, flow, vertex, side)                             \
    for (uint32_t row = (vertex)->first_call[side] - 1; row != UINT32_MAX; \
         row = (flow)->edges.items[row].next_call[side] - 1)

static struct flow_vertex *end_of(const struct flow *flow, uint32_t row, enum flow_side side) {
    return &flow->vertices.items[flow->edges.items[row].ends[side]];
}

static bool site_is_marked(const struct flow *flow, uint32_t row) {
    return flow->marked[flow->profile->calls.items[row].site];
}

struct flow_vertex *flow_vertex_of(struct flow *flow, thread_id thread, part_id part, function_id function) {
    uint32_t context = map_get_or_set(&flow->contexts, map_pair_key(thread, part), flow->contexts.count);
    uint32_t id = map_get_or_set(&flow->vertex_by_key, map_pair_key(context, function), flow->vertices.count);
    if (id == flow->vertices.count)
        array_push(&flow->vertices, (struct flow_vertex){.function = function, .marked = true});
    return &flow->vertices.items[id];
}

static struct flow_vertex *vertex_at(struct flow *flow, thread_id thread, part_id part, location_id location) {
    return flow_vertex_of(flow, thread, part, flow->profile->locations.items[location].function);
}

static void add_vertices(struct flow *flow) {
    const struct profile *profile = flow->profile;
    CLEANUP_FREE bool *has_unmarked = must_calloc(profile->functions.count, sizeof *has_unmarked);
    CLEANUP_FREE bool *has_marked = must_calloc(profile->functions.count, sizeof *has_marked);
    for (location_id id = 0; id < profile->locations.count; id++)
        (flow->marked[id] ? has_marked : has_unmarked)[profile->locations.items[id].function] = true;
    array_for_each (self, &profile->selves)
        vertex_at(flow, self->thread, self->part, self->location)->reaches_marked |= flow->marked[self->location];
    array_for_each (total, &profile->totals)
        flow_vertex_of(flow, total->thread, total->part, total->function);
    array_for_each (jump, &profile->jumps)
        vertex_at(flow, jump->thread, jump->part, jump->site);
    array_for_each (call, &profile->calls) {
        struct flow_edge edge;
        for (enum flow_side side = FLOW_CALLER; side <= FLOW_CALLEE; side++) {
            struct flow_vertex *end =
                vertex_at(flow, call->thread, call->part, side == FLOW_CALLER ? call->site : call->target);
            end->reaches_marked |= side == FLOW_CALLER && flow->marked[call->site];
            edge.ends[side] = end - flow->vertices.items;
            edge.next_call[side] = end->first_call[side];
            end->first_call[side] = flow->edges.count + 1;
        }
        array_push(&flow->edges, edge);
    }
    array_for_each (vertex, &flow->vertices) {
        vertex->marked = has_marked[vertex->function] && !has_unmarked[vertex->function];
        vertex->reached_inside = vertex->marked;
        vertex->reaches_marked |= vertex->marked;
    }
}

static void put_in_order(struct flow *flow) {
    size_t count = flow->vertices.count;
    CLEANUP_FREE bool *seen = must_calloc(count, sizeof *seen);
    CLEANUP_FREE uint32_t *next_call = must_calloc(count, sizeof *next_call);
    CLEANUP_FREE uint32_t *path = must_calloc(count, sizeof *path);
    for (uint32_t id = 0; id < count; id++)
        next_call[id] = flow->vertices.items[id].first_call[FLOW_CALLER];
    for (uint32_t root = 0; root < count; root++) {
        size_t depth = !seen[root];
        path[0] = root;
        seen[root] = true;
        while (depth) {
            uint32_t id = path[depth - 1];
            if (!next_call[id]) {
                array_push(&flow->order, path[--depth]);
                continue;
            }
            const struct flow_edge *edge = &flow->edges.items[next_call[id] - 1];
            next_call[id] = edge->next_call[FLOW_CALLER];
            if (!seen[edge->ends[FLOW_CALLEE]])
                seen[path[depth++] = edge->ends[FLOW_CALLEE]] = true;
        }
    }
}

enum reach { INSIDE, OUTSIDE, TOWARDS_MARKED };

static bool *flag_of(struct flow_vertex *vertex, enum reach reach) {
    return reach == INSIDE    ? &vertex->reached_inside
           : reach == OUTSIDE ? &vertex->reached_outside
                              : &vertex->reaches_marked;
}

/* Passes a flag on along the calls, from the vertices that have it. */
static void spread(struct flow *flow, enum reach reach) {
    enum flow_side from = reach == TOWARDS_MARKED ? FLOW_CALLEE : FLOW_CALLER;
    CLEANUP_ARRAY ARRAY(struct flow_vertex *) pending = {0};
    array_for_each (vertex, &flow->vertices)
        if (*flag_of(vertex, reach))
            array_push(&pending, vertex);
    while (pending.count) {
        const struct flow_vertex *vertex = pending.items[--pending.count];
        for_each_call(row, flow, vertex, from) {
            struct flow_vertex *other = end_of(flow, row, !from);
            if (*flag_of(other, reach) || (reach == OUTSIDE && (other->marked || site_is_marked(flow, row))))
                continue;
            *flag_of(other, reach) = true;
            array_push(&pending, other);
        }
    }
}

void flow_init(struct flow *flow, const struct profile *profile, const bool *marked_locations) {
    *flow = (struct flow){.profile = profile, .marked = marked_locations};
    add_vertices(flow);
    put_in_order(flow);
    for (uint32_t row = 0; row < flow->edges.count; row++)
        end_of(flow, row, FLOW_CALLEE)->reached_inside |= site_is_marked(flow, row);
    spread(flow, INSIDE);
    spread(flow, TOWARDS_MARKED);
}

void flow_deinit(struct flow *flow) {
    map_deinit(&flow->contexts);
    map_deinit(&flow->vertex_by_key);
    array_deinit(&flow->vertices);
    array_deinit(&flow->edges);
    array_deinit(&flow->order);
}

static long double weight_at(const struct cost_columns *costs, event_id event, size_t row) {
    return fabsl((long double)cost_or_zero(cost_at(costs, event, row)));
}

static long double call_weight(const struct flow *flow, event_id event, uint32_t row) {
    const struct flow_edge *edge = &flow->edges.items[row];
    return edge->ends[FLOW_CALLER] == edge->ends[FLOW_CALLEE] ? 0 : weight_at(&flow->profile->call_costs, event, row);
}

/* A function with no recorded total has its own cost and that of its calls. */
static void weigh_vertices(struct flow *flow, event_id event) {
    const struct profile *profile = flow->profile;
    CLEANUP_FREE long double *recorded = must_calloc(flow->vertices.count, sizeof *recorded);
    array_for_each (vertex, &flow->vertices)
        vertex->inclusive = vertex->marked_self = 0;
    array_for_each (self, &profile->selves) {
        struct flow_vertex *vertex = vertex_at(flow, self->thread, self->part, self->location);
        long double weight = weight_at(&profile->self_costs, event, self - profile->selves.items);
        vertex->inclusive += weight;
        vertex->marked_self += flow->marked[self->location] ? weight : 0;
    }
    for (uint32_t row = 0; row < flow->edges.count; row++)
        end_of(flow, row, FLOW_CALLER)->inclusive += call_weight(flow, event, row);
    array_for_each (total, &profile->totals)
        recorded[flow_vertex_of(flow, total->thread, total->part, total->function) - flow->vertices.items] +=
            weight_at(&profile->total_costs, event, total - profile->totals.items);
    for (size_t id = 0; id < flow->vertices.count; id++)
        if (recorded[id] > 0)
            flow->vertices.items[id].inclusive = recorded[id];
}

static void find_outside(struct flow *flow, event_id event) {
    array_for_each (vertex, &flow->vertices) {
        long double incoming = 0;
        for_each_call(row, flow, vertex, FLOW_CALLEE) incoming += call_weight(flow, event, row);
        vertex->starts |= incoming < vertex->inclusive;
        vertex->reached_outside |= !vertex->marked && (!vertex->reached_inside || vertex->starts);
    }
    spread(flow, OUTSIDE);
}

/* By the costs of its calls; but by their counts if some are calls back up the stack, which have no cost. */
static long double share_above(const struct flow *flow, event_id event, const struct flow_vertex *vertex) {
    if (!vertex->reached_inside || !vertex->reached_outside)
        return vertex->reached_inside;
    long double cost_inside = 0;
    long double calls_inside = 0;
    long double calls = vertex->starts;
    bool by_count = vertex->inclusive <= 0;
    for_each_call(row, flow, vertex, FLOW_CALLEE) {
        const struct call *call = &flow->profile->calls.items[row];
        if (end_of(flow, row, FLOW_CALLER) == vertex)
            continue;
        long double share = flow_share_at(flow, end_of(flow, row, FLOW_CALLER), call->site);
        long double weight = call_weight(flow, event, row);
        cost_inside += share * weight;
        calls_inside += share * cost_or_zero(call->count);
        calls += cost_or_zero(call->count);
        by_count |= event == flow->first_event && call->count > 0 && weight <= 0;
    }
    if (by_count)
        return calls > 0 ? calls_inside / calls : 0;
    return fminl(1, cost_inside / vertex->inclusive);
}

static long double share_below(const struct flow *flow, event_id event, const struct flow_vertex *vertex) {
    if (vertex->marked || vertex->inclusive <= 0)
        return vertex->marked;
    long double inside = vertex->marked_self;
    for_each_call(row, flow, vertex, FLOW_CALLER) inside +=
        call_weight(flow, event, row) * (site_is_marked(flow, row) ? 1 : end_of(flow, row, FLOW_CALLEE)->below);
    return fminl(1, inside / vertex->inclusive);
}

void flow_solve(struct flow *flow, event_id event) {
    weigh_vertices(flow, event);
    find_outside(flow, event);
    array_for_each (vertex, &flow->vertices)
        vertex->above = vertex->below = 0;
    long double change = 1;
    for (int sweep = 0; sweep < MOST_SWEEPS && change > 1e-9L; sweep++) {
        change = 0;
        for (size_t i = 0; i < flow->order.count; i++) {
            struct flow_vertex *outer = &flow->vertices.items[flow->order.items[flow->order.count - 1 - i]];
            struct flow_vertex *inner = &flow->vertices.items[flow->order.items[i]];
            change -= outer->above + inner->below;
            outer->above = share_above(flow, event, outer);
            inner->below = share_below(flow, event, inner);
            change += outer->above + inner->below;
        }
    }
}

bool flow_is_uncertain(const struct flow *flow, const struct flow_vertex *vertex) {
    if (!vertex->reached_outside)
        return false;
    size_t callers = vertex->starts;
    for_each_call(row, flow, vertex, FLOW_CALLEE) callers++;
    return vertex->reached_inside || (vertex->reaches_marked && callers > 1);
}
