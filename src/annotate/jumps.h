/* How often jumps ran and were taken, summed over threads and parts, between instructions or between lines. */
#pragma once

#include "annotate/ledger.h"

/* A function and an address, or a file and a line. */
struct jump_end {
    uint32_t owner;
    uint64_t position;
};

struct jump_row {
    struct jump_end site;
    struct jump_end target;
    bool conditional;
    int64_t executed;
    int64_t taken;
};

typedef ARRAY(struct jump_row) jump_rows;

/* Between lines, only chosen code counts, and an unconditional jump within one line is left out. */
void jump_rows_init(jump_rows *rows, const struct ledger *ledger, bool between_lines);

/* The rows from one site, by target. */
const struct jump_row *jump_rows_from(const jump_rows *rows, struct jump_end site, size_t *count);
