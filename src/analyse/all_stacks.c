#include "analyse/all_stacks.h"

#include "analyse/flat.h"
#include "profile/builder.h"

enum {
    /* A graph can have exponentially many paths, so less than this part of the total is not divided among callers. */
    RESOLUTION = 20000,
    MOST_FRAMES = 200000000,
};

/* Stands for the caller of a thread's first function. */
#define NO_CALLER UINT32_MAX

struct edge {
    function_id caller;
    location_id site;
    int64_t room; /* the part of its cost that no stack has taken yet */
};

struct leaf {
    location_id location;
    int64_t cost;
};

struct vertex {
    ARRAY(struct edge) callers; /* the costliest first */
    ARRAY(function_id) callees;
    ARRAY(struct leaf) leaves; /* its self cost that has no stack yet */
    size_t first_with_room;
    struct edge way_out; /* a step towards a root, for cost that no caller has room for */
    bool reached;
    uint32_t on_path;
};

/* Cost on its way up, about to take an edge as the path's frame number `depth`. */
struct piece {
    struct edge edge;
    size_t depth;
    int64_t cost;
};

struct flow {
    struct all_stacks *stacks;
    const struct profile *profile;
    struct map *children; /* nodes by parent and location */
    event_id event;
    int64_t grain;
    size_t frames;
    ARRAY(struct vertex) vertices; /* by function */
    ARRAY(struct piece) pending;
    ARRAY(struct edge) path; /* innermost first */
};

static void flow_deinit(struct flow *flow) {
    array_for_each (vertex, &flow->vertices) {
        array_deinit(&vertex->callers);
        array_deinit(&vertex->callees);
        array_deinit(&vertex->leaves);
    }
    array_deinit(&flow->vertices);
    array_deinit(&flow->pending);
    array_deinit(&flow->path);
}

static void add_facts(struct flow *flow) {
    const struct profile *profile = flow->profile;
    CLEANUP_MAP struct map leaves = {0};
    for (size_t row = 0; row < profile->selves.count; row++) {
        location_id location = profile->selves.items[row].location;
        struct vertex *vertex = &flow->vertices.items[profile->locations.items[location].function];
        uint32_t index = map_get_or_set(&leaves, location, vertex->leaves.count);
        if (index == vertex->leaves.count)
            array_push(&vertex->leaves, (struct leaf){location, 0});
        vertex->leaves.items[index].cost += cost_or_zero(cost_at(&profile->self_costs, flow->event, row));
    }
    CLEANUP_MAP struct map edges = {0};
    array_for_each (call, &profile->calls) {
        function_id caller = profile->locations.items[call->site].function;
        function_id callee = profile->locations.items[call->target].function;
        if (caller == callee)
            continue;
        struct vertex *vertex = &flow->vertices.items[callee];
        uint32_t index = map_get_or_set(&edges, map_pair_key(call->site, callee), vertex->callers.count);
        if (index == vertex->callers.count) {
            array_push(&vertex->callers, (struct edge){caller, call->site, 0});
            array_push(&flow->vertices.items[caller].callees, callee);
        }
        int64_t cost = cost_at(&profile->call_costs, flow->event, call - profile->calls.items);
        vertex->callers.items[index].room += cost > 0 ? cost : 0;
    }
}

static int compare_edges(const void *left_edge, const void *right_edge) {
    const struct edge *left = left_edge;
    const struct edge *right = right_edge;
    return COMPARE(right->room, left->room) ?: COMPARE(left->site, right->site);
}

/* A thread starts in a function for as much as its callers leave unexplained, unless a call with no cost, as within
 * another tool's cycle, may explain it. */
static void add_roots(struct flow *flow, const struct flat *flat) {
    array_for_each (row, &flat->rows) {
        struct vertex *vertex = &flow->vertices.items[row->function];
        int64_t unexplained = cost_or_zero(row->inclusive[flow->event]);
        bool has_costless_caller = false;
        array_for_each (edge, &vertex->callers) {
            unexplained -= edge->room;
            has_costless_caller |= !edge->room;
        }
        vertex->way_out.caller = NO_CALLER;
        vertex->reached = !vertex->callers.count || (unexplained > 0 && !has_costless_caller);
        if (vertex->reached && unexplained > 0)
            array_push(&vertex->callers, (struct edge){NO_CALLER, 0, unexplained});
        array_sort(&vertex->callers, compare_edges);
    }
}

/* Breadth first from the roots, so that following them always ends. */
static void find_ways_out(struct flow *flow) {
    struct vertex *vertices = flow->vertices.items;
    CLEANUP_ARRAY ARRAY(function_id) queue = {0};
    for (function_id id = 0; id < flow->vertices.count; id++)
        if (vertices[id].reached)
            array_push(&queue, id);
    for (size_t i = 0; i < queue.count; i++) {
        function_id caller = queue.items[i];
        array_for_each (callee, &vertices[caller].callees) {
            struct vertex *vertex = &vertices[*callee];
            if (vertex->reached)
                continue;
            array_for_each (edge, &vertex->callers)
                if (vertex->way_out.caller == NO_CALLER && vertices[edge->caller].reached)
                    vertex->way_out = *edge;
            vertex->reached = true;
            array_push(&queue, *callee);
        }
    }
}

static int64_t room_in(const struct flow *flow, const struct edge *edge) {
    return edge->caller != NO_CALLER && flow->vertices.items[edge->caller].on_path ? 0 : edge->room;
}

static int64_t send(struct flow *flow, struct edge *edge, int64_t cost) {
    edge->room -= cost;
    array_push(&flow->pending, (struct piece){*edge, flow->path.count, cost});
    return cost;
}

/* Sends each caller its share, where that is worth a stack of its own. Returns what was sent. */
static int64_t send_shares(struct flow *flow, struct vertex *vertex, int64_t cost) {
    int64_t room = 0;
    array_for_each (edge, &vertex->callers)
        room += room_in(flow, edge);
    if (!room || cost >= room)
        return 0;
    int64_t sent = 0;
    array_for_each (edge, &vertex->callers) {
        int64_t share = (int64_t)((__int128)cost * room_in(flow, edge) / room);
        if (share >= flow->grain)
            sent += send(flow, edge, share);
    }
    return sent;
}

static void divide_among_callers(struct flow *flow, struct vertex *vertex, int64_t cost) {
    if (cost > flow->grain && vertex->callers.count > 1)
        cost -= send_shares(flow, vertex, cost);
    for (size_t i = vertex->first_with_room; i < vertex->callers.count && cost > 0; i++) {
        struct edge *edge = &vertex->callers.items[i];
        int64_t room = room_in(flow, edge);
        if (room)
            cost -= send(flow, edge, cost < room ? cost : room);
        vertex->first_with_room += i == vertex->first_with_room && !edge->room;
    }
    if (cost)
        array_push(&flow->pending, (struct piece){vertex->way_out, flow->path.count, cost});
}

static node_id child_of(struct flow *flow, node_id parent, location_id location) {
    node_id node = map_get_or_set(flow->children, map_pair_key(parent, location), flow->stacks->nodes.count);
    if (node == flow->stacks->nodes.count)
        array_push(&flow->stacks->nodes, (struct stack_node){parent, location});
    return node;
}

/* The path has reached a root: its stack takes that much of the function's leaves, which all have the cost's sign. */
static void add_samples(struct flow *flow, struct leaf **next, int64_t cost) {
    node_id parent = 0;
    for (size_t depth = flow->path.count - 1; depth > 0; depth--)
        parent = child_of(flow, parent, flow->path.items[depth].site);
    flow->frames += flow->path.count;
    while (cost) {
        struct leaf *leaf = *next;
        int64_t taken = llabs(leaf->cost) < llabs(cost) ? leaf->cost : cost;
        if (taken) {
            struct sample sample = {.time = ABSENT, .node = child_of(flow, parent, leaf->location)};
            cost_columns_append(&flow->stacks->costs, flow->event, array_push(&flow->stacks->samples, sample), taken);
            flow->stacks->estimated = true;
        }
        cost -= taken;
        leaf->cost -= taken;
        *next += !leaf->cost;
    }
}

static void shorten_path(struct flow *flow, size_t depth) {
    while (flow->path.count > depth)
        flow->vertices.items[flow->path.items[--flow->path.count].caller].on_path--;
}

static void send_up(struct flow *flow, function_id function, struct leaf *leaves, int64_t cost) {
    if (cost)
        array_push(&flow->pending, (struct piece){{.caller = function}, 0, cost});
    while (flow->pending.count && flow->frames <= MOST_FRAMES) {
        struct piece piece = flow->pending.items[--flow->pending.count];
        shorten_path(flow, piece.depth);
        if (piece.edge.caller == NO_CALLER) {
            add_samples(flow, &leaves, piece.cost);
            continue;
        }
        struct vertex *vertex = &flow->vertices.items[piece.edge.caller];
        array_push(&flow->path, piece.edge);
        vertex->on_path++;
        divide_among_callers(flow, vertex, piece.cost);
    }
}

static int compare_leaves(const void *left_leaf, const void *right_leaf) {
    const struct leaf *left = left_leaf;
    const struct leaf *right = right_leaf;
    return COMPARE(left->cost < 0, right->cost < 0) ?: COMPARE(left->location, right->location);
}

/* Another tool's costs may be negative. Those go up apart from the rest. */
static void send_self_cost(struct flow *flow, function_id function) {
    struct vertex *vertex = &flow->vertices.items[function];
    array_sort(&vertex->leaves, compare_leaves);
    if (!vertex->leaves.items)
        return;
    int64_t sums[2] = {0};
    size_t first_negative = 0;
    array_for_each (leaf, &vertex->leaves) {
        sums[leaf->cost < 0] += leaf->cost;
        first_negative += leaf->cost >= 0;
    }
    send_up(flow, function, vertex->leaves.items, sums[0]);
    send_up(flow, function, vertex->leaves.items + first_negative, sums[1]);
}

static struct error *estimate(struct all_stacks *stacks, const struct profile *profile, const struct flat *flat,
                              event_id event, struct map *children) {
    CLEANUP(flow_deinit) struct flow flow = {stacks, profile, children, .event = event};
    flow.grain = llabs(flat->totals[event]) / RESOLUTION + 1;
    array_resize(&flow.vertices, profile->functions.count);
    add_facts(&flow);
    add_roots(&flow, flat);
    find_ways_out(&flow);
    array_for_each (row, &flat->rows)
        send_self_cost(&flow, row->function);
    return flow.frames > MOST_FRAMES
               ? error_create("the call graph's stacks would pass the limit of %d frames", MOST_FRAMES)
               : NULL;
}

struct error *all_stacks_init(struct all_stacks *stacks, const struct profile *profile, const event_id *events,
                              size_t event_count) {
    array_for_each (node, &profile->nodes)
        array_push(&stacks->nodes, *node);
    array_for_each (sample, &profile->samples) {
        size_t row = array_push(&stacks->samples, *sample);
        for (size_t i = 0; i < event_count; i++)
            cost_columns_append(&stacks->costs, events[i], row, cost_at(&profile->sample_costs, events[i], row));
    }
    if (!profile->selves.count)
        return NULL;
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    CLEANUP_MAP struct map children = {0};
    for (size_t i = 0; i < event_count; i++) {
        flat_sort(&flat, events[i], BY_SELF);
        TRY(estimate(stacks, profile, &flat, events[i], &children));
    }
    return NULL;
}

void all_stacks_deinit(struct all_stacks *stacks) {
    array_deinit(&stacks->nodes);
    array_deinit(&stacks->samples);
    for (event_id event = 0; event < PROFILE_MAX_EVENTS; event++)
        array_deinit(&stacks->costs.by_event[event]);
}
