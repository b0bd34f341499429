/* A profile's binaries, each found and opened when it is first asked for. One that is not the build that ran is never
 * used. */
#pragma once

#include "annotate/search.h"
#include "resolve/binary.h"
#include "resolve/imports.h"

#define CLEANUP_BINARIES CLEANUP(binaries_deinit)

struct found_binary {
    struct binary *binary; /* NULL if it was not found */
    char *problem;         /* where it was looked for and which flag helps, or why it may have changed; else NULL */
    bool has_changed;      /* it was not found, and another build was */
    struct imports imports;
    struct profile *names; /* what has been looked up in it; it has no facts */
};

struct binaries {
    const struct profile *profile;
    const struct search_options *options;
    ARRAY(struct found_binary *) by_object; /* NULL for those never asked for */
};

/* The arguments must outlive it. */
void binaries_init(struct binaries *binaries, const struct profile *profile, const struct search_options *options);
void binaries_deinit(struct binaries *binaries);

/* Never NULL. */
struct found_binary *binaries_get(struct binaries *binaries, object_id object);

/* The function, file and line of an address, with ids that belong to `found->names`. */
struct location found_binary_locate(struct found_binary *found, uint64_t address);
