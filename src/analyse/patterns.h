/* Finding the functions and objects that a user names. Each marks what its pattern matches in an array by id, leaves
 * other marks alone, and fails if it matches nothing. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* By name, by name without its parameter list, or by symbol, as plain text or with shell wildcards. */
bool function_matches(const struct profile *profile, function_id function, const char *pattern);
MUST_CHECK struct error *match_functions(const struct profile *profile, const char *pattern, bool *matched);

/* By path or file name, by file name without its ".so" and version, or with shell wildcards. */
MUST_CHECK struct error *match_objects(const struct profile *profile, const char *pattern, bool *matched);
