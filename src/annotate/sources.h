/* A profile's source files, each found and read when it is first asked for. */
#pragma once

#include "annotate/search.h"

#define CLEANUP_SOURCES CLEANUP(sources_deinit)

enum { SOURCE_MAX_BYTES = 64 << 20 };

struct source {
    char *path;    /* where it was found; NULL if it was not */
    char *problem; /* where it was looked for and which flag helps, or why it may have changed; else NULL */
    ARRAY(const char *) lines;
    char *text;
};

struct sources {
    const struct profile *profile;
    const struct search_options *options;
    struct interner paths;
    ARRAY(struct source *) all; /* by path */
};

/* The arguments must outlive it. */
void sources_init(struct sources *sources, const struct profile *profile, const struct search_options *options);
void sources_deinit(struct sources *sources);

/* Never NULL. `object` was compiled from the file: it gives the time of the build, and the id to download by. */
const struct source *sources_get(struct sources *sources, const char *path, object_id object);

/* Line 1 is the first. Any bytes, with no line end or byte-order mark; NULL if there is no such line. */
static inline const char *source_line(const struct source *source, uint32_t number) {
    return number >= 1 && number <= source->lines.count ? source->lines.items[number - 1] : NULL;
}

/* The line as printable UTF-8, with spaces for tabs and none at its end; "" if there is none. The caller frees it. */
char *source_line_printable(const struct source *source, uint32_t number);
