#include "analyse/condense.h"

#include "analyse/exceptions.h"
#include "analyse/flat.h"
#include "analyse/stacks.h"
#include "analyse/wait_sites.h"
#include "base/memory.h"
#include "profile/builder.h"

enum { SHORT_STACK = 3 };

/* What samples must share to be summed. It has no padding. */
struct sample_key {
    thread_id thread;
    uint32_t state;
    uint32_t quality;
    uint32_t observed;
    uint32_t openmp;
    function_id region;
    uint32_t depth;
    location_id frames[SHORT_STACK]; /* outermost first */
    uint32_t events[2];              /* a bit for each that it has a cost of, so that counts stay with their events */
};

struct condenser {
    struct profile *profile;
    struct wait_sites sites;
    struct map location_by_function;
    struct interner keys;
    ARRAY(int64_t) sums;  /* for each key: the count, then a cost for each event */
    ARRAY(int64_t) times; /* for each key: that of its first exception */
    uint64_t fpe_events;  /* a bit for each */
};

static void condenser_deinit(struct condenser *condenser) {
    wait_sites_deinit(&condenser->sites);
    map_deinit(&condenser->location_by_function);
    interner_deinit(&condenser->keys);
    array_deinit(&condenser->sums);
    array_deinit(&condenser->times);
}

static location_id any_location_in_function(struct condenser *condenser, node_id node) {
    return map_get_or_set(&condenser->location_by_function, node_function(condenser->profile, node),
                          condenser->profile->nodes.items[node].location);
}

static bool is_exception(const struct condenser *condenser, const struct sample_key *key) {
    return ((uint64_t)key->events[1] << 32 | key->events[0]) & condenser->fpe_events;
}

static struct sample_key key_of(struct condenser *condenser, size_t row) {
    const struct profile *profile = condenser->profile;
    const struct sample *sample = &profile->samples.items[row];
    struct sample_key key = {.state = sample->state,
                             .quality = sample->quality,
                             .observed = sample->count > 0,
                             .openmp = sample->openmp,
                             .region = sample->region};
    if (sample->openmp && profile->threads.items[sample->thread].team)
        key.thread = sample->thread;
    for (event_id event = 0; event < profile->events.count; event++)
        if (cost_or_zero(cost_at(&profile->sample_costs, event, row)))
            key.events[event / 32] |= UINT32_C(1) << event % 32;
    if (sample->node && is_exception(condenser, &key)) {
        struct exception_site site = exception_site_of(profile, sample->node);
        key.frames[key.depth++] = profile->nodes.items[site.caller].location;
        if (site.callee && site.callee != sample->node)
            key.frames[key.depth++] = profile->nodes.items[site.callee].location;
        if (site.callee)
            key.frames[key.depth++] = profile->nodes.items[sample->node].location;
        return key;
    }
    if (state_is_waiting(sample->state)) {
        key.thread = sample->thread;
        struct wait_site site = condenser->sites.by_node.items[sample->node];
        if (site.caller)
            key.frames[key.depth++] = profile->nodes.items[site.caller].location;
        if (site.callee && site.callee != sample->node)
            key.frames[key.depth++] = any_location_in_function(condenser, site.callee);
        if (!site.callee)
            return key;
    }
    if (sample->node)
        key.frames[key.depth++] = any_location_in_function(condenser, sample->node);
    return key;
}

static void sum_samples(struct condenser *condenser) {
    struct profile *profile = condenser->profile;
    size_t width = 1 + profile->events.count;
    event_id cpu;
    bool has_cpu = profile_find_event(profile, EVENT_NAME_CPU, &cpu);
    array_resize(&profile->condensed_cpu, profile->threads.count);
    for (size_t row = 0; row < profile->samples.count; row++) {
        const struct sample *sample = &profile->samples.items[row];
        struct sample_key key = key_of(condenser, row);
        size_t id = interner_add(&condenser->keys, &key, sizeof key), first = width * id;
        if (id == condenser->times.count)
            array_push(&condenser->times, is_exception(condenser, &key) ? sample->time : ABSENT);
        else if (sample->time < condenser->times.items[id])
            condenser->times.items[id] = sample->time;
        while (condenser->sums.count < first + width)
            array_push(&condenser->sums, ABSENT);
        int64_t *sums = &condenser->sums.items[first];
        sums[0] = cost_add(sums[0], sample->count);
        for (event_id event = 0; event < profile->events.count; event++)
            sums[1 + event] = cost_add(sums[1 + event], cost_at(&profile->sample_costs, event, row));
        if (has_cpu && key.thread != sample->thread)
            profile->condensed_cpu.items[sample->thread] += cost_or_zero(cost_at(&profile->sample_costs, cpu, row));
    }
}

static void replace_samples(struct profile *profile) {
    CLEANUP(condenser_deinit) struct condenser condenser = {.profile = profile};
    wait_sites_init(&condenser.sites, profile);
    for (event_id event = 0; event < profile->events.count; event++)
        condenser.fpe_events |= (uint64_t)is_fpe_event(profile, event) << event;
    sum_samples(&condenser);
    profile_clear_table(profile, TABLE_SAMPLES);
    profile_clear_table(profile, TABLE_NODES);
    for (size_t id = 0; id < condenser.keys.entries.count; id++) {
        const struct sample_key *key = (const void *)interner_text(&condenser.keys, id);
        const int64_t *sums = &condenser.sums.items[id * (1 + profile->events.count)];
        struct sample sample = {condenser.times.items[id], sums[0],    key->state, key->quality, key->thread,
                                .openmp = key->openmp,     key->region};
        sample.node = profile_extend_stack(profile, 0, key->frames, key->depth);
        profile_add_sample(profile, sample, sums + 1);
    }
}

/* Gives each function a total: its inclusive cost as it was, less what the short stacks give it. */
static void replace_totals(struct profile *profile, const struct flat *before) {
    size_t events = profile->events.count;
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init(&costs, profile);
    CLEANUP_FREE int64_t *in_stacks = must_calloc(profile->functions.count * events, sizeof *in_stacks);
    for (node_id node = 0; node < profile->nodes.count; node++)
        for (event_id event = 0; event < events; event++)
            in_stacks[node_function(profile, node) * events + event] +=
                cost_or_zero(cost_at(&costs.inclusive, event, node));
    profile_clear_table(profile, TABLE_TOTALS);
    array_for_each (row, &before->rows) {
        int64_t *rest = &in_stacks[row->function * events];
        for (event_id event = 0; event < events; event++)
            rest[event] = row->inclusive[event] == ABSENT ? ABSENT : row->inclusive[event] - rest[event];
        profile_add_function_total(profile, (struct function_total){.function = row->function}, rest);
    }
}

void profile_condense(struct profile *profile) {
    CLEANUP_FLAT struct flat before;
    flat_init(&before, profile);
    replace_samples(profile);
    replace_totals(profile, &before);
    profile->node_generation++;
}
