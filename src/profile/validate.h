/* The model's invariants. In a valid profile every id can be looked up, chains of parents end, and no sum that an
 * analysis makes can overflow. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The most that the magnitudes in one column of costs or counts may add up to. */
#define PROFILE_MAX_SUM (INT64_C(1) << 60)

MUST_CHECK struct error *profile_validate(const struct profile *profile);

/* Only the limit on sums, which is quick, for a profile whose ids are right by construction. */
MUST_CHECK struct error *profile_validate_sums(const struct profile *profile);
