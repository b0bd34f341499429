/* Memory that is shared with an engine, by way of a descriptor. */
#pragma once

#include "base/error.h"

/* A sparse file of zeros, and a view of it for munmap to release. The caller closes the descriptor. */
MUST_CHECK struct error *memory_file_create(const char *name, size_t size, int *fd, void **view);

MUST_CHECK struct error *memory_file_from_bytes(const char *name, const void *bytes, size_t size, int *fd);
