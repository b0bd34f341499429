/* The log in which an engine says what its counters mean. The program can write to it too, so nothing read from it is
 * trusted as an index. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "engine/shared.h"

/* A forked child's log goes on from its parent's, which is kept for as long as any child needs it. */
struct code_log {
    struct engine_log *shared;
    struct code_log *parent;
    uint64_t first_record, first_landmark;
    uint32_t executable; /* the first object that was mapped */
    uint64_t capacity;
    atomic_uint references;
};

/* The parent is NULL after exec. The caller closes the descriptor. */
MUST_CHECK struct error *code_log_create(struct code_log *parent, uint64_t capacity, int *fd,
                                         struct code_log **created);

/* Both accept NULL. */
struct code_log *code_log_share(struct code_log *log);
void code_log_release(struct code_log *log);

uint64_t code_log_length(const struct code_log *log);
uint64_t code_log_landmark_count(const struct code_log *log);
