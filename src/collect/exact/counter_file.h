/* One thread's counters. Reading a page that the thread has not touched would allocate it, so holes are passed over. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "engine/shared.h"

struct counter_file {
    struct engine_thread_header *header;
    size_t size;
    int fd; /* to find the holes; -1 when descriptors are scarce */
};

/* The caller closes the descriptor that it is given. */
MUST_CHECK struct error *counter_file_init(struct counter_file *file, uint64_t capacity, int *fd);
void counter_file_deinit(struct counter_file *file);

/* `values` must start as zeros. */
void counter_file_copy(const struct counter_file *file, uint64_t first, uint64_t count, int64_t *values);
