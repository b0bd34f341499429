/* Inclusive costs for another tool's call graph, in which a recursive call's cost is counted again at every level.
 *
 * Outside cycles, a function costs itself and its calls to others. A cycle costs its members and the calls that leave
 * it. A member costs what its callers spent in it, but no more than its cycle: that is exact if the member never was
 * on the stack twice, and otherwise an upper bound. Calls inside a cycle are scaled to add up to their callee's cost.
 * Each thread and part is a graph of its own. */
#pragma once

#include "profile/profile.h"

/* The profile must be valid and have no totals. Doubts become warnings that name the file. */
void add_function_totals(struct profile *profile, const char *file);
