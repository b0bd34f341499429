/* Keeps a function's costs apart by its nearest callers or its level of recursion, or gives them to its caller.
 *
 * A context is part of a mode, so the function is translated once for each. Calls then go through the engine's C, which
 * chooses the callee's. The caller holds the engine lock. */
#pragma once

#include "engine/cache/regions.h"

/* For a call from the site, in its context, to a function that has so many activations open already. */
uint32_t context_of_callee(struct code_id site, const struct place *target, uint32_t activations);

bool context_is_stand_in(uint32_t context);
