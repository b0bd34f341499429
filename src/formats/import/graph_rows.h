/* Finding or adding the row of a graph fact, so that memory follows the number of distinct facts however often a file
 * repeats them. */
#pragma once

#include "formats/import/import.h"

struct section {
    thread_id thread;
    part_id part;
};

/* The furthest that a function's self costs have come, by section, then address, then line. */
struct high_mark {
    uint64_t section;
    uint64_t address;
    uint32_t line;
};

struct graph_rows {
    struct profile *profile;
    struct section section;
    ARRAY(struct high_mark) marks; /* by function */
    struct map selves, calls, jumps;
    size_t last_self;
    uint64_t unchecked_bytes;
};

void graph_rows_deinit(struct graph_rows *rows);

size_t graph_self_row(struct graph_rows *rows, const struct location *location);

/* A new row has counts of 0. No other row shares its target location. */
size_t graph_call_row(struct graph_rows *rows, const struct location *site, const struct location *target);
size_t graph_jump_row(struct graph_rows *rows, const struct location *site, const struct location *target,
                      bool conditional);
