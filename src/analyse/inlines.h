/* Making inlined bodies into functions of their own, so that every analysis sees them with no code for it.
 *
 * On stacks this is exact. In a graph an inlined function's inclusive cost is summed over its copies, which counts
 * twice what one copy incurs under another, and its calls are not counted. */
#pragma once

#include "profile/profile.h"

/* The context of the functions that this adds. A function's copies out of line stay apart from its inlined ones. */
#define CONTEXT_INLINED "inlined"

/* Changes the profile in place, with a warning where a figure may be wrong. */
void profile_expand_inlines(struct profile *profile);
