/* Self and inclusive cost by source line, from both families of facts. A row is one line in one function; a function's
 * code with no line is one row.
 *
 * A stack credits a line once. In a graph a line has its own cost and that of its calls, up to the inclusive cost of
 * its function: under recursion that is an estimate. */
#pragma once

#include "analyse/flat.h"

#define CLEANUP_LINES CLEANUP(lines_deinit)

struct line_row {
    function_id function;
    string_id file;
    uint32_t line;
    bool estimated; /* its inclusive cost: it makes calls under recursion */
    int64_t *self;  /* by event */
    int64_t *inclusive;
};

struct lines {
    ARRAY(struct line_row) rows;
    int64_t *storage;
};

void lines_init(struct lines *lines, const struct profile *profile, const struct flat *flat);
void lines_deinit(struct lines *lines);
