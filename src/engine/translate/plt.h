/* The way through a PLT stub, so that it can be folded into the call site. */
#pragma once

#include "engine/cache/regions.h"
#include "engine/translate/decode_x86_64.h"

enum { PLT_MOST_INSTRUCTIONS = 8 };

struct plt_path {
    unsigned instruction_count; /* all that would run */
    unsigned argument_count;
    struct instruction arguments[PLT_MOST_INSTRUCTIONS]; /* those that have an effect */
    struct instruction last_jump;
    bool is_lazy; /* it pushes arguments for the resolver */
};

/* Returns false if the place is not a stub of a known form. */
bool plt_trace(const struct place *place, struct plt_path *path);
