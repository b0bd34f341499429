/* One event's costs by location, from both families of facts, summed over threads and parts.
 * Annotated source and annotated machine code are both drawn from it. */
#pragma once

#include "analyse/flat.h"
#include "analyse/sites.h"

#define CLEANUP_LEDGER CLEANUP(ledger_deinit)

/* A location's own cost, or its calls to one function. Several entries may have equal places. */
struct ledger_entry {
    struct location place;
    function_id callee;   /* or NO_CALLEE */
    bool is_chosen;       /* all are, at first */
    int64_t calls;        /* or ABSENT */
    int64_t cost;         /* inclusive, for calls */
    int64_t instructions; /* counted exactly, whatever the event */
};

struct ledger_function {
    struct ledger_entry *items; /* by address, then callee */
    size_t count;
    int64_t self;
    int64_t inclusive;
};

struct ledger {
    const struct profile *profile;
    event_id event;
    int64_t total; /* what 100% is */
    bool is_exact; /* it has the count of every instruction that ran */
    ARRAY(struct ledger_entry) entries;
    ARRAY(struct ledger_function) functions; /* by id */
    ARRAY(bool) chosen;                      /* by function; empty for all */
};

void ledger_init(struct ledger *ledger, const struct profile *profile, event_id event);
void ledger_deinit(struct ledger *ledger);

/* Leaves chosen only the code of these functions, by id, wherever it was inlined. */
void ledger_choose(struct ledger *ledger, const bool *functions);

bool ledger_has_chosen(const struct ledger *ledger, const struct location *place);

/* The function in whose source a place lies: the innermost inlined one, or else the physical one. */
static inline function_id innermost_function(const struct profile *profile, const struct location *place) {
    return place->inlined ? profile->inline_frames.items[place->inlined].function : place->function;
}

#define for_each_inline_frame(frame, profile, innermost)                                \
    for (const struct inline_frame *frame = &(profile)->inline_frames.items[innermost]; \
         frame != (profile)->inline_frames.items; frame = &(profile)->inline_frames.items[frame->parent])

static inline int64_t cost_at_most(int64_t cost, int64_t bound) {
    cost_cap(&cost, llabs(bound));
    return cost;
}
