/* Replacing all that a .tacho file holds, in place. Wherever the writer is killed, the file opens as the old profile or
 * as the new one. No other file is made, and nothing but plain writes is asked of the file system. */
#pragma once

#include "store/writer.h"

/* The file must be a regular one that ends with a whole frame, and is not finished. For a moment it takes the room of
 * both profiles, or twice that of the new one. It is finished, unless the caller takes a writer to append with. */
MUST_CHECK struct error *store_rewrite(int fd, const char *name, const struct profile *profile,
                                       struct store_writer **resumed);
