/* Reading a .tacho file, gzipped or not. Nothing in it is trusted, and what comes back is a valid profile.
 * A cut file opens up to its last whole frame, with a warning in the profile. Every error names the file. */
#pragma once

#include <zlib.h>

#include "base/error.h"
#include "profile/profile.h"

MUST_CHECK struct error *store_read(const char *path, struct profile **loaded);

/* Whether an open file starts as a .tacho file does. It consumes nothing, so the file may be a pipe. */
bool store_recognise(gzFile file);

/* The same as store_read for an open file, but its errors leave the name to the caller. */
MUST_CHECK struct error *store_read_from(gzFile file, const char *name, struct profile **loaded);

/* The limit on a profile in memory, for a reader of any format to check as it goes. */
MUST_CHECK struct error *store_check_size(const struct profile *profile, uint64_t decompressed);
