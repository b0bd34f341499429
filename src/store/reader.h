/* Reading a .tacho file, gzipped or not. Nothing in it is trusted, and what comes back is a valid profile.
 * A cut file opens up to its last whole frame, with a warning in the profile. Every error names the file. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

MUST_CHECK struct error *store_read(const char *path, struct profile **loaded);
