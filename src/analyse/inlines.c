#include "analyse/inlines.h"

#include "analyse/recursion.h"
#include "base/memory.h"
#include "profile/builder.h"

/* An inline frame within one physical function, in one thread and part. */
struct body {
    thread_id thread;
    part_id part;
    function_id host;
    inline_id frame;
    uint32_t parent; /* a lower id; 0 for the host */
    bool calls;
    bool recurses;
};

struct expander {
    struct profile *profile;
    ARRAY(function_id) functions; /* by inline frame */
    ARRAY(inline_id) chain;
    struct map contexts;
    struct map hosts;
    struct map body_by_key;
    ARRAY(struct body) bodies; /* row 0 is unused */
    ARRAY(int64_t) costs;      /* by body and event */
};

static void expander_deinit(struct expander *expander) {
    array_deinit(&expander->functions);
    array_deinit(&expander->chain);
    map_deinit(&expander->contexts);
    map_deinit(&expander->hosts);
    map_deinit(&expander->body_by_key);
    array_deinit(&expander->bodies);
    array_deinit(&expander->costs);
}

static void add_functions(struct expander *expander) {
    struct profile *profile = expander->profile;
    array_resize(&expander->functions, profile->inline_frames.count);
    for (inline_id id = 1; id < profile->inline_frames.count; id++) {
        struct function function = profile->functions.items[profile->inline_frames.items[id].function];
        function.context = profile_string(profile, CONTEXT_INLINED);
        expander->functions.items[id] = profile_intern_function(profile, function);
    }
}

/* The same place, in the innermost body that holds it. */
static location_id innermost(struct expander *expander, location_id id) {
    struct location location = expander->profile->locations.items[id];
    if (!location.inlined)
        return id;
    location.function = expander->functions.items[location.inlined];
    location.inlined = 0;
    return profile_intern_location(expander->profile, location);
}

static location_id call_site(struct expander *expander, function_id host, inline_id id, uint64_t address) {
    const struct inline_frame *frame = &expander->profile->inline_frames.items[id];
    function_id caller = frame->parent ? expander->functions.items[frame->parent] : host;
    return profile_intern_location(expander->profile,
                                   (struct location){address, caller, frame->call_file, frame->call_line, 0});
}

static void expand_stacks(struct expander *expander) {
    struct profile *profile = expander->profile;
    size_t count = profile->nodes.count;
    CLEANUP_FREE struct stack_node *nodes = must_calloc(count, sizeof *nodes);
    CLEANUP_FREE node_id *expanded = must_calloc(count, sizeof *expanded);
    for (node_id id = 0; id < count; id++)
        nodes[id] = profile->nodes.items[id];
    profile_clear_table(profile, TABLE_NODES);
    for (node_id id = 1; id < count; id++) {
        struct location location = profile->locations.items[nodes[id].location];
        for (inline_id frame = location.inlined; frame; frame = profile->inline_frames.items[frame].parent)
            array_push(&expander->chain, frame);
        node_id parent = expanded[nodes[id].parent];
        while (expander->chain.count) {
            inline_id frame = expander->chain.items[--expander->chain.count];
            location_id site = call_site(expander, location.function, frame, location.address);
            parent = profile_intern_node(profile, (struct stack_node){parent, site});
        }
        expanded[id] =
            array_push(&profile->nodes, (struct stack_node){parent, innermost(expander, nodes[id].location)});
    }
    array_for_each (sample, &profile->samples)
        sample->node = expanded[sample->node];
}

/* Adds it, and those around it, if they are new. 0 for code that is not inlined. */
static uint32_t body_at(struct expander *expander, thread_id thread, part_id part, location_id id) {
    const struct profile *profile = expander->profile;
    const struct location *location = &profile->locations.items[id];
    uint32_t context = map_get_or_set(&expander->contexts, map_pair_key(thread, part), expander->contexts.count);
    uint32_t host = map_get_or_set(&expander->hosts, map_pair_key(context, location->function), expander->hosts.count);
    uint32_t body = 0;
    for (inline_id frame = location->inlined; frame && !body; frame = profile->inline_frames.items[frame].parent) {
        uint32_t known = map_get(&expander->body_by_key, map_pair_key(host, frame));
        if (known == MAP_MISSING)
            array_push(&expander->chain, frame);
        else
            body = known;
    }
    while (expander->chain.count) {
        inline_id frame = expander->chain.items[--expander->chain.count];
        body = array_push(&expander->bodies, (struct body){thread, part, location->function, frame, body, 0, 0});
        map_set(&expander->body_by_key, map_pair_key(host, frame), body);
        for (event_id event = 0; event < profile->events.count; event++)
            array_push(&expander->costs, ABSENT);
    }
    return body;
}

static int64_t *body_costs(const struct expander *expander, uint32_t body) {
    return expander->costs.items + body * expander->profile->events.count;
}

static void charge(struct expander *expander, uint32_t body, const struct cost_columns *costs, size_t row) {
    for (event_id event = 0; body && event < expander->profile->events.count; event++)
        body_costs(expander, body)[event] = cost_add(body_costs(expander, body)[event], cost_at(costs, event, row));
}

static void move_graph_facts(struct expander *expander) {
    struct profile *profile = expander->profile;
    array_resize(&expander->bodies, 1);
    array_reserve(&expander->costs, 1); /* never NULL, even with no events */
    array_resize(&expander->costs, profile->events.count);
    array_for_each (self, &profile->selves) {
        charge(expander, body_at(expander, self->thread, self->part, self->location), &profile->self_costs,
               self - profile->selves.items);
        self->location = innermost(expander, self->location);
    }
    array_for_each (call, &profile->calls) {
        uint32_t body = body_at(expander, call->thread, call->part, call->site);
        charge(expander, body, &profile->call_costs, call - profile->calls.items);
        expander->bodies.items[body].calls = true;
        expander->bodies.items[body].recurses |= call_is_recursive(profile, call);
        call->site = innermost(expander, call->site);
    }
}

static bool is_within_itself(const struct expander *expander, const struct body *body) {
    function_id function = expander->functions.items[body->frame];
    while (body->parent) {
        body = &expander->bodies.items[body->parent];
        if (expander->functions.items[body->frame] == function)
            return true;
    }
    return false;
}

static void add_inlined_calls(struct expander *expander) {
    struct profile *profile = expander->profile;
    for (uint32_t id = expander->bodies.count - 1; id > 0; id--) {
        const struct body *body = &expander->bodies.items[id];
        struct body *parent = &expander->bodies.items[body->parent];
        int64_t *costs = body_costs(expander, id);
        bool nested = is_within_itself(expander, body);
        parent->calls |= body->calls;
        parent->recurses |= body->recurses;
        for (event_id event = 0; event < profile->events.count; event++) {
            if (body->parent)
                body_costs(expander, body->parent)[event] =
                    cost_add(body_costs(expander, body->parent)[event], costs[event]);
            if (nested && costs[event] != ABSENT)
                costs[event] = 0;
        }
        function_id function = expander->functions.items[body->frame];
        struct call call = {ABSENT, body->thread, body->part, call_site(expander, body->host, body->frame, 0), 0};
        call.target = profile_intern_location(profile, (struct location){.function = function});
        profile_add_call(profile, call, costs);
        profile_add_function_total(profile, (struct function_total){body->thread, body->part, function}, costs);
    }
}

/* One copy can be under another only if it makes calls, and the function is in two hosts or the host recurses. */
static void warn_of_doubt(struct expander *expander, const bool *reentered) {
    CLEANUP_MAP struct map first_host = {0};
    CLEANUP_MAP struct map shared = {0};
    CLEANUP_MAP struct map doubtful = {0};
    for (size_t id = 1; id < expander->bodies.count; id++) {
        const struct body *body = &expander->bodies.items[id];
        if (map_get_or_set(&first_host, expander->functions.items[body->frame], body->host) != body->host)
            map_set(&shared, expander->functions.items[body->frame], true);
    }
    for (size_t id = 1; id < expander->bodies.count; id++) {
        const struct body *body = &expander->bodies.items[id];
        function_id function = expander->functions.items[body->frame];
        if (body->recurses || (body->calls && (reentered[body->host] || map_get(&shared, function) != MAP_MISSING)))
            map_set(&doubtful, function, true);
    }
    if (doubtful.count)
        profile_warn(expander->profile,
                     "inclusive cost is an estimate for inlined functions that may be on the stack twice (%zu here), "
                     "since the profile has calls but no stacks",
                     doubtful.count);
}

void profile_expand_inlines(struct profile *profile) {
    if (profile->inline_frames.count == 1) {
        profile_warn(profile, "--inlines changes nothing: the profile knows of no inlined code");
        return;
    }
    CLEANUP(expander_deinit) struct expander expander = {.profile = profile};
    CLEANUP_FREE bool *reentered = find_reentered_functions(profile);
    add_functions(&expander);
    expand_stacks(&expander);
    move_graph_facts(&expander);
    add_inlined_calls(&expander);
    warn_of_doubt(&expander, reentered);
}
