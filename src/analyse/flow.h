/* How much of a call graph's cost is inside some marked code: incurred in it, or in what it calls.
 *
 * A vertex is a function in one thread and part. One that is reached only through marked code, or never through it, is
 * certain. For the rest, edges do not say: a function is taken to divide its cost the same way whoever called it. */
#pragma once

#include "profile/profile.h"

enum flow_side { FLOW_CALLER, FLOW_CALLEE };

struct flow_vertex {
    function_id function;
    uint32_t first_call[2]; /* by the side that it is on; a row plus one */
    bool marked;            /* all its code is */
    bool starts;            /* it has cost that its callers do not account for, as when a thread starts in it */
    bool reached_inside;
    bool reached_outside;
    bool reaches_marked;
    /* The rest is of the event last solved. */
    long double inclusive;
    long double marked_self;
    long double above; /* the share of its cost that had marked code above it on the stack */
    long double below; /* of the remainder, the share that was at or under its own or its callees' marked code */
};

struct flow_edge {
    uint32_t ends[2];
    uint32_t next_call[2];
};

struct flow {
    const struct profile *profile;
    const bool *marked;   /* by location */
    event_id first_event; /* every call that is not recursive has some of it */
    struct map contexts;
    struct map vertex_by_key;
    ARRAY(struct flow_vertex) vertices;
    ARRAY(struct flow_edge) edges; /* by row of calls */
    ARRAY(uint32_t) order;         /* callees before their callers, but for cycles */
};

void flow_init(struct flow *flow, const struct profile *profile, const bool *marked_locations);
void flow_deinit(struct flow *flow);

void flow_solve(struct flow *flow, event_id event);

/* Every function that a graph fact names has one. */
struct flow_vertex *flow_vertex_of(struct flow *flow, thread_id thread, part_id part, function_id function);

/* The share inside, of what a location in the vertex incurred or called. */
static inline long double flow_share_at(const struct flow *flow, const struct flow_vertex *vertex,
                                        location_id location) {
    return flow->marked[location] ? 1 : vertex->above;
}

/* Whether its own figures, or the way that they divide among its callers, are estimates. */
bool flow_is_uncertain(const struct flow *flow, const struct flow_vertex *vertex);
