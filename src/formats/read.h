/* Reading a profile in any format that tacho knows, by its content, gzipped or not. Nothing in it is trusted, and what
 * comes back is a valid profile: an imported graph has its function totals. Every error names the file. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* The path "-" is standard input. */
MUST_CHECK struct error *read_profile(const char *path, struct profile **loaded);
