#include "engine/calls/edges.h"

#include "engine/cache/code.h"
#include "engine/counters.h"
#include "engine/runtime/memory.h"
#include "engine/translate/sequences_x86_64.h"

static struct table edges;
static struct map engine_edges;

void edges_init(uint64_t capacity) {
    table_init(&edges, sizeof(struct edge), capacity / 2, "call edges");
}

static uint32_t activations_of_generated(uintptr_t address) {
    static struct map by_address;
    if (!map_get(&by_address, address))
        map_set(&by_address, address, counter_for_other());
    return map_get(&by_address, address);
}

void edge_declare(struct edge *edge) {
    if (edge->kind != EDGE_SELF_CALL)
        edge->accounts[0].cost = counters_for_other(counters_per_cost());
    if (edge->target.object == object_anonymous())
        edge->accounts[1] =
            (struct account){activations_of_generated(edge->target.address), counters_for_other(counters_per_cost())};
    counters_log(&(struct engine_record){
        .kind = edge->kind == EDGE_ROOT ? ENGINE_RECORD_ROOT : ENGINE_RECORD_CALL,
        .counter = edge->count,
        .cost_counter = edge->accounts[0].cost,
        .generated_cost_counter = edge->accounts[1].cost,
        .object = edge->site.object->id,
        .address = edge->site.address,
        .target_object = edge->target.object->id,
        .target = edge->target.address,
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
                                   bool is_in_chosen) {
    run_mode mode = is_in_chosen || target->is_chosen ? MODE_IN_CHOSEN : 0;
    uint64_t key = site.address * UINT64_C(0x9e3779b97f4a7c15) + target->id.address;
    for (uint32_t index; (index = map_get(&engine_edges, key)); key++) {
        const struct edge *edge = edge_at(index);
        if (edge->kind == kind && edge->callee_mode == mode && is_same_code(edge->site, site) &&
            is_same_code(edge->target, target->id))
            return edge;
    }
    struct edge edge = {.kind = kind,
                        .callee_mode = mode,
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
