/* Events that are weighted sums of others: L1m, LLm, Bm and CEst. Only readers add them, so no file stores them. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The last is NULL. */
extern const char *const derived_event_names[];

/* Whether the name is of a derived event that the profile lacks, and has the parts of. */
bool can_derive_event(const struct profile *profile, const char *name);

/* Adds the event if it can be derived. Fails if its costs would pass the limit on sums. */
MUST_CHECK struct error *derive_event(struct profile *profile, const char *name);

/* Adds all that can be derived and are within that limit. */
void derive_all_events(struct profile *profile);
