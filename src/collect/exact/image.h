/* One process image, from its exec or fork to its end: the log and the counter files that its engine writes.
 *
 * The program can write to them too, so nothing read from them is trusted as an index. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/error.h"
#include "engine/shared.h"

/* A forked child's log goes on from its parent's, which is kept for as long as any child needs it. */
struct code_log {
    struct engine_log *shared;
    struct code_log *parent;
    uint64_t first_record;
    uint64_t capacity;
    atomic_uint references;
};

struct image {
    struct code_log *log;
    char *command;
    pthread_mutex_t lock; /* of the list of threads, which grows while it is being read */
    ARRAY(const int64_t *) threads;
    uint64_t records_seen; /* by the reader that works ahead */
};

/* The parent is NULL after exec. */
MUST_CHECK struct error *image_create(const struct image *parent, const char *command, uint64_t capacity, int *log_file,
                                      struct image **created);

/* Accepts NULL. */
void image_destroy(struct image *image);

MUST_CHECK struct error *image_add_thread(struct image *image, int *counter_file);

/* A thread's counters, or NULL after the last. */
const int64_t *image_thread(struct image *image, size_t index);

/* Gives back the memory of a thread that has been read for the last time. */
void image_release_thread(struct image *image, size_t index);

uint64_t code_log_length(const struct code_log *log);
