/* Where a reading command writes. A failed write is found once, at the end; a reader that has left, as `head` does,
 * is no failure. */
#pragma once

#include "base/error.h"

struct output {
    FILE *stream;
    const char *path; /* NULL for standard output */
    char *target;     /* the ordinary file that a temporary one will replace, or NULL */
};

/* NULL and "-" are standard output. From here on, a closed pipe or a size limit fails a write and sends no signal.
 * Only one may be open at a time. */
MUST_CHECK struct error *output_open(struct output *output, const char *path);

/* Closes the output, and returns `failure` or else any failure to write. An ordinary file is replaced only if there is
 * neither: a part of one would give its reader wrong totals. */
MUST_CHECK struct error *output_close(struct output *output, struct error *failure);

MUST_CHECK struct error *output_finish_stdout(void);
