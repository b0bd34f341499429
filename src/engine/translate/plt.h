/* The way through a PLT stub, so that it can be folded into the call site. */
#pragma once

#include "engine/translate/plan.h"

enum { PLT_MOST_INSTRUCTIONS = 8 };

struct plt_path {
    unsigned instruction_count;
    struct step steps[PLT_MOST_INSTRUCTIONS]; /* all that would run, ending in an indirect jump */
    bool is_lazy;                             /* it pushes arguments for the resolver */
};

/* Returns false if the place is not a stub of a known form. */
bool plt_trace(const struct place *place, struct plt_path *path);
