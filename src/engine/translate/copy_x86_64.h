/* Copies the program's instructions into the cache, changing only what the move and the two stolen registers require.
 *
 * The program's r10 and r11 live in the context and are written through, so a fault never finds them elsewhere. An
 * instruction that uses one of them is given it in r10; one that uses both displaces the running total as well. */
#pragma once

#include "engine/cache/blocks.h"
#include "engine/cache/code.h"
#include "engine/translate/decode_x86_64.h"

/* What the stolen registers hold, in the middle of a block. At a block's edges it is all zero. */
struct stolen {
    unsigned in_r10; /* STOLEN_R10, STOLEN_R11 or 0 */
    bool is_total_displaced;
};

/* Sets what the note says about registers. */
void copy_instruction(struct emitter *e, struct stolen *stolen, const struct instruction *instruction,
                      struct note *note);

/* Loads r10 with the target of an indirect jump or call. The total stays displaced if the note says so. */
void copy_branch_target(struct emitter *e, struct stolen *stolen, const struct instruction *instruction,
                        struct note *note);

/* Puts the running total back in r11. */
void restore_total(struct emitter *e, struct stolen *stolen);
