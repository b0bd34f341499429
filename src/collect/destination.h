/* The file that a run is written to. It is opened before the run, so that a bad path is refused at once, but an older
 * file there is replaced only when the command has proved able to start. */
#pragma once

#include <sys/types.h>

#include "store/writer.h"

#define CLEANUP_DESTINATION CLEANUP(destination_deinit)

/* A file in the temporary folder, which takes over when the destination cannot be written. */
struct rescue {
    char *path; /* NULL until it has begun */
    int fd;
    struct store_writer *writer;
    bool has_short_stacks; /* the profile had been condensed by then */
    bool has_failed;
};

struct destination {
    char *path;
    int fd;
    bool is_new, has_begun;
    bool is_outdated; /* the profile no longer begins with what the file holds */
    struct store_writer *writer;
    struct error *failure; /* the first failed append */
    struct rescue rescue;
    bool lacks_samples; /* that had nowhere to go */
};

/* The pattern may hold %p, %h, %r and %%. With NULL, the name is PROGRAM.PID.tacho, and no file is replaced. */
MUST_CHECK struct error *destination_init(struct destination *destination, const char *pattern, const char *program,
                                          pid_t pid);

/* Removes a file that was created and never begun. */
void destination_deinit(struct destination *destination);

/* Writes the header early if there is nothing to replace, which finds a full disk before the command runs. */
MUST_CHECK struct error *destination_begin_if_harmless(struct destination *destination);

MUST_CHECK struct error *destination_begin(struct destination *destination);

/* A failure is kept for destination_finish: the run goes on. */
void destination_append(struct destination *destination, const struct profile *profile);

/* The same, and samples that are on disk may then be condensed in memory. An outdated file is rewritten first. After a
 * failure, the rescue starts at once. */
void destination_spill(struct destination *destination, struct profile *profile);

/* False for a pipe or a device, where what has been appended cannot be taken back, and after a failure. */
bool destination_can_rewrite(const struct destination *destination);

/* For when rows that may have been appended change. Appending stops, and destination_finish rewrites the file. */
void destination_outdate(struct destination *destination);

/* Puts a provisional profile in the file's place, and so outdates it. After a failure the last one stays. */
void destination_checkpoint(struct destination *destination, const struct profile *draft);

/* If the file cannot be written, tries the temporary folder, and says so in the error. */
MUST_CHECK struct error *destination_finish(struct destination *destination, struct profile *profile);
