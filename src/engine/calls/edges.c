#include "engine/calls/edges.h"

#include "engine/cache/code.h"
#include "engine/calls/contexts.h"
#include "engine/counters.h"
#include "engine/runtime/table.h"
#include "engine/translate/sequences_x86_64.h"

static struct table edges;
static struct map engine_edges;

void edges_init(uint64_t capacity) {
    table_init(&edges, sizeof(struct edge), capacity / 2, "call edges");
}

static struct account account_by_key(uint64_t key) {
    static struct map activations;
    if (!map_get(&activations, key))
        map_set(&activations, key, counter_for_other());
    return (struct account){map_get(&activations, key), counters_for_other(counters_per_cost())};
}

void edge_declare(struct edge *edge) {
    uint32_t context = edge->target.context = mode_context(edge->callee_mode);
    if (edge->kind != EDGE_SELF_CALL && !run_settings.counts_only_calls)
        edge->accounts[0].cost = counters_for_other(counters_per_cost());
    if (context_is_stand_in(context))
        return;
    if (context)
        edge->accounts[1] = account_by_key(map_mix(context, edge->function));
    else if (edge->target.object == object_anonymous() && !run_settings.counts_only_calls)
        edge->accounts[1] = account_by_key(edge->target.address);
    counters_log(edge->site, (struct engine_record){
                                 .kind = edge->kind == EDGE_ROOT ? ENGINE_RECORD_ROOT : ENGINE_RECORD_CALL,
                                 .counter = edge->count,
                                 .cost_counter = edge->accounts[context != 0].cost,
                                 .generated_cost_counter = edge->accounts[1].cost,
                                 .target_object = edge->target.object->id,
                                 .target = edge->target.address,
                                 .target_context = context,
                             });
}

uint32_t edge_add(struct edge *edge) {
    edge->continuation = code_offset(hot_code.at);
    return table_append(&edges, edge);
}

const struct edge *edge_at(uint32_t index) {
    return table_at(&edges, index);
}

const struct edge *edge_of_continuation(uintptr_t continuation) {
    /* Any thread may overwrite a guess, which is harmless, since each is checked. */
    static volatile uint32_t guesses[4096];
    uint32_t offset = code_offset((const void *)continuation);
    volatile uint32_t *guess = &guesses[offset / 8 % (sizeof guesses / sizeof *guesses)];
    uint32_t index = *guess;
    if (edge_at(index)->continuation != offset)
        *guess = index = table_search(&edges, offset);
    return edge_at(index);
}

static bool is_same_code(struct code_id left, struct code_id right) {
    return left.object == right.object && left.address == right.address;
}

static uint32_t add_leaving(struct edge edge) {
    code_ensure_room();
    edge.always_leaves = true;
    uint32_t index = edge_add(&edge);
    emit_odd_return(&hot_code);
    return index;
}

const struct edge *edge_for_engine(enum edge_kind kind, struct code_id site, const struct place *target,
                                   run_mode mode) {
    uint64_t key = map_mix(map_mix(map_mix(mode, site.context), site.address), target->id.address);
    for (uint32_t index; (index = map_get(&engine_edges, key)); key++) {
        const struct edge *edge = edge_at(index);
        if (edge->kind == kind && edge->callee_mode == mode && edge->site.context == site.context &&
            is_same_code(edge->site, site) && is_same_code(edge->target, target->id))
            return edge;
    }
    struct edge edge = {.kind = kind,
                        .callee_mode = mode,
                        .dumps_after = target->roles & ENGINE_RANGE_DUMP_AFTER,
                        .has_return_address = kind == EDGE_WATCHED_CALL,
                        .function = target->function,
                        .count = counter_for_other(),
                        .site = site,
                        .target = target->id};
    edge_declare(&edge);
    uint32_t index = add_leaving(edge);
    map_set(&engine_edges, key, index);
    return edge_at(index);
}

const struct edge *edge_detour(const struct edge *edge) {
    if (!edge->detour)
        ((struct edge *)edge)->detour = add_leaving(*edge);
    return edge_at(edge->detour);
}
