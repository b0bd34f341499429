/* The shapes of the simulated caches: the user's, the host's, or fixed ones. */
#pragma once

#include "base/error.h"
#include "engine/events.h"
#include "profile/profile.h"

/* Reads "SIZE,WAYS,LINE", and refuses a cache that cannot exist or be simulated. */
MUST_CHECK struct error *geometry_parse(enum engine_cache cache, const char *text, struct engine_geometry *geometry);

/* Fills in each cache that has no sets yet, and records all three in the profile. */
void geometry_complete(struct engine_geometry caches[ENGINE_CACHES], bool is_fixed, struct profile *profile,
                       run_id run);
