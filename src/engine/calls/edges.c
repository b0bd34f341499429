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

void edge_declare(struct edge *edge) {
    edge->cost = edge->kind == EDGE_SELF_CALL ? 0 : counter_for_other();
    counters_log(&(struct engine_record){
        .kind = edge->kind == EDGE_ROOT ? ENGINE_RECORD_ROOT : ENGINE_RECORD_CALL,
        .counter = edge->count,
        .cost_counter = edge->cost,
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
    return edge_at(table_search(&edges, code_offset((const void *)continuation)));
}

static bool is_same_code(struct code_id left, struct code_id right) {
    return left.object == right.object && left.address == right.address;
}

const struct edge *edge_for_engine(enum edge_kind kind, struct code_id site, struct code_id target, uint32_t function) {
    uint64_t key = site.address * UINT64_C(0x9e3779b97f4a7c15) + target.address;
    for (uint32_t index; (index = map_get(&engine_edges, key)); key++) {
        const struct edge *edge = edge_at(index);
        if (edge->kind == kind && is_same_code(edge->site, site) && is_same_code(edge->target, target))
            return edge;
    }
    struct edge edge = {
        .kind = kind, .function = function, .count = counter_for_other(), .site = site, .target = target};
    edge_declare(&edge);
    code_ensure_room();
    uint32_t index = edge_add(&edge);
    emit_odd_return(&hot_code);
    map_set(&engine_edges, key, index);
    return edge_at(index);
}
