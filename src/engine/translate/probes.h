/* Plans a block's simulation: what each instruction fetches, reads and writes, and where that is to be checked.
 *
 * A check changes the flags. So each probe goes to a point, before some instruction, where they are dead and its
 * address is already known. Probes keep their order, and share points where they can. */
#pragma once

#include "engine/translate/address_x86_64.h"
#include "engine/translate/plan.h"

enum probe_kind {
    PROBE_FETCH,
    PROBE_FETCH_END, /* of an instruction whose first line has just been fetched */
    PROBE_READ,
    PROBE_WRITE,
    PROBE_LOCK, /* the branch of a locked instruction's retry loop, which is never taken */
};

struct probe {
    struct address address; /* by the registers at its point */
    uint32_t counter;       /* the first of its miss counters, or 0 */
    uint8_t kind, size;
    uint8_t point;
};

struct probe_plan {
    struct probe probes[(MOST_ACCESSES + 2) * PLAN_MOST_STEPS];
    int probe_count;
    /* By instruction. */
    uint8_t traits[PLAN_MOST_STEPS];
    uint32_t miss_counters[PLAN_MOST_STEPS];
    bool are_flags_live[PLAN_MOST_STEPS];

    int first_point;                /* for the block's counter, which must come before any probe */
    uint32_t misprediction_counter; /* of the last instruction */
};

struct probe_request {
    const struct step *steps;
    int step_count;
    run_mode mode;
    bool is_line_fetched; /* the only way here is from the byte before */
    int flags_saved_step; /* from here on the flags are free, whatever follows */
    unsigned flags_live_before_last;
};

void probes_plan(struct probe_plan *plan, const struct probe_request *request);

/* Whether blocks of this mode have anything to plan. */
bool mode_has_probes(run_mode mode);
