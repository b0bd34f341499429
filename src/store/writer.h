/* Writing a .tacho file while its profile grows. After each append the file can be read, even if nothing follows.
 * After an error, the file opens up to its last whole frame, and the writer can only be destroyed. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct store_writer;

#define CLEANUP_STORE_WRITER CLEANUP(cleanup_store_writer)

/* Writes the file's header at once. The caller keeps the descriptor and closes it; `name` is for messages. */
MUST_CHECK struct error *store_writer_create(int fd, const char *name, struct store_writer **created);

/* Accepts NULL. */
void store_writer_destroy(struct store_writer *writer);

/* Goes on in another file, which must hold what has been written so far and be positioned at its end. */
void store_writer_redirect(struct store_writer *writer, int fd);

/* Appends what the profile has gained since the last call, with edits to its runs, processes, threads and parts. */
MUST_CHECK struct error *store_writer_append(struct store_writer *writer, const struct profile *profile);

/* Appends. If samples or nodes have piled up, it then condenses the profile (analyse/condense.h), so that memory does
 * not follow the length of the run. The file keeps every sample, but node ids from before the call may be void. */
MUST_CHECK struct error *store_writer_spill(struct store_writer *writer, struct profile *profile);

/* Appends, then empties the profile of all but its strings, events, code and warnings, and keeps only so many stacks.
 * For summing files one at a time. It is an error if the file has passed a limit that a reader has. */
MUST_CHECK struct error *store_writer_drain(struct store_writer *writer, struct profile *profile);

/* Appends, then marks the file as finished. */
MUST_CHECK struct error *store_writer_finish(struct store_writer *writer, const struct profile *profile);

static inline void cleanup_store_writer(struct store_writer **writer) {
    store_writer_destroy(*writer);
}
