/* Summing profiles. Events match by name; objects, functions, locations and stacks match as the builder interns them.
 * Runs, processes, threads and parts stay apart. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* Both must be valid. The sum may pass the model's limits, so validate it after the last merge. */
MUST_CHECK struct error *profile_merge(struct profile *sum, const struct profile *addend);
