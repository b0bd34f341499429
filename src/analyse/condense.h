/* Shrinking a profile's stacks to what the summary after a run needs, at a size that follows the amount of code and the
 * number of threads, but not the length of the run.
 *
 * Samples lose their times and parts, and equal ones are summed. A wait keeps its thread, its innermost frame and its
 * wait site. Any other sample keeps only its innermost function, and its thread's CPU time moves to `condensed_cpu`.
 * Time in an OpenMP team keeps its kind and its region, and a master's keeps its thread.
 * A floating-point exception keeps its line, and the time of the first one there.
 * Totals make up the inclusive cost that the shortened stacks lack, so the flat profile stays the same. */
#pragma once

#include "profile/profile.h"

/* Renumbers the nodes, and increments `node_generation`. */
void profile_condense(struct profile *profile);
