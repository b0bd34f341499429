/* Chooses the instructions of a fragment, and divides them into blocks.
 *
 * A fragment follows the program's own layout within one function, past branches and calls, until it meets code that
 * is translated already. So the compiler's choice of what falls through is kept. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/modes.h"
#include "engine/translate/decode_x86_64.h"

enum { PLAN_MOST_STEPS = 120, PLAN_OUTSIDE = -1 };

struct step {
    struct instruction instruction;
    int target_step; /* where in the fragment a direct jump or branch goes, or PLAN_OUTSIDE */
    bool starts_block, is_target;
};

struct plan {
    struct place start;
    run_mode mode;
    int step_count;
    struct step steps[PLAN_MOST_STEPS];
};

/* A plan holds an instruction that cannot be translated only as its single step. */
void plan_fragment(struct plan *plan, uintptr_t address, run_mode mode);

/* Whether the address is in the fragment's function and region, so that a jump there is no event. */
bool plan_is_local(const struct plan *plan, uintptr_t address);

/* A call to the next instruction only pushes its address. */
bool instruction_reads_own_address(const struct instruction *instruction);
