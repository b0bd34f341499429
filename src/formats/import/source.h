/* The bytes of a file or pipe, gzipped or not, as lines or all at once. Lines stream through a small buffer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

#include "base/array.h"
#include "base/error.h"

struct source {
    gzFile file;
    ARRAY(char) buffer; /* has a NUL after its last byte */
    size_t position;    /* of the first byte not yet handed out */
    uint64_t bytes_read;
    uint64_t line_number; /* of the last line handed out */
    bool at_end;
    bool gzip_is_cut;
    bool line_is_unended; /* the last line handed out had no line end */
};

MUST_CHECK struct error *source_open(struct source *source, const char *path);
void source_deinit(struct source *source);

/* Drops what has been handed out, and adds to the buffer. */
MUST_CHECK struct error *source_fill(struct source *source);

/* Puts the rest of the file into the buffer. */
MUST_CHECK struct error *source_fill_whole(struct source *source);

/* A line with no white space at its end, which the caller may change until the next call; NULL after the last. */
MUST_CHECK struct error *source_next_line(struct source *source, char **line);
