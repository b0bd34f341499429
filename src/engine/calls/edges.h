/* Call edges, each with the continuation in the cache that its frames return to. The caller holds the engine lock. */
#pragma once

#include "engine/cache/regions.h"

enum edge_kind {
    EDGE_CALL,
    EDGE_SELF_CALL, /* within one function, which is therefore open already: it needs no bookkeeping */
    EDGE_LAZY_BINDING,
    EDGE_SIGNAL,
    EDGE_ROOT,
};

struct edge {
    uint32_t continuation; /* offset in the cache; first, for table_search */
    enum edge_kind kind;
    uint32_t function; /* the callee's activation counter */
    uint32_t count, cost;
    uint32_t bound_site; /* for lazy binding, the site that is waiting for the symbol */
    struct code_id site, target;
};

void edges_init(uint64_t capacity);

/* Gives an edge its cost counter, and logs it. */
void edge_declare(struct edge *edge);

/* Adds a declared edge whose continuation is about to be written, at the end of the hot code. */
uint32_t edge_add(struct edge *edge);

const struct edge *edge_at(uint32_t index);

/* Needs no lock. */
const struct edge *edge_of_continuation(uintptr_t continuation);

/* An edge that the engine's C opens and counts, made on first use. A return through it always leaves the cache. */
const struct edge *edge_for_engine(enum edge_kind kind, struct code_id site, struct code_id target, uint32_t function);
