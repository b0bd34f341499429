/* What, other than the user's change, may make two profiles differ: the CPU, system libraries, and how runs ended. */
#pragma once

#include "analyse/diff.h"

/* Adds to the diff's warnings. */
void warn_of_unlike_runs(struct diff *diff);
