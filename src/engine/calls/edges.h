/* Call edges, each with the continuation in the cache that its frames return to. The caller holds the engine lock. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/modes.h"

enum edge_kind {
    EDGE_CALL,
    EDGE_SELF_CALL,    /* within one function, which is therefore open already: it needs no bookkeeping */
    EDGE_WATCHED_CALL, /* a call instruction that the engine's C has counted */
    EDGE_LAZY_BINDING,
    EDGE_SIGNAL,
    EDGE_ROOT,
};

/* Two counters: of a function's open activations, and of the cost of those that an edge has opened first. */
struct account {
    uint32_t activations;
    uint32_t cost; /* 0 if the edge does not keep this account */
};

enum { EDGE_ACCOUNTS = 2 };

struct edge {
    uint32_t continuation; /* offset in the cache; first, for table_search */
    run_mode callee_mode;  /* its switches are also those of the continuation */
    uint8_t kind;
    bool dumps_after;
    bool always_leaves;      /* the continuation goes to the dispatcher, and so suits any mode */
    bool has_return_address; /* on the program's stack */
    uint32_t count;          /* 0 if the calls are not counted */
    union {
        uint32_t function;
        /* The function's; and in generated code, which is all one function, that of the address that is called; or that
         * of the function's context. */
        struct account accounts[EDGE_ACCOUNTS];
    };
    uint32_t bound_site; /* for lazy binding, the site that is waiting for the symbol */
    uint32_t detour;     /* a twin that always leaves */
    struct code_id site, target;
};

void edges_init(uint64_t capacity);

/* Gives an edge its accounts, and logs it. */
void edge_declare(struct edge *edge);

/* Adds a declared edge whose continuation is about to be written, at the end of the hot code. */
uint32_t edge_add(struct edge *edge);

const struct edge *edge_at(uint32_t index);

/* Needs no lock. */
const struct edge *edge_of_continuation(uintptr_t continuation);

/* An edge that the engine's C opens and counts, made on first use. A return through it always leaves the cache. The
 * mode is the callee's, without switches. */
const struct edge *edge_for_engine(enum edge_kind kind, struct code_id site, const struct place *target, run_mode mode);

/* The same calls, with a continuation that leaves the cache. */
const struct edge *edge_detour(const struct edge *edge);
