/* The binaries that the run has mapped, each opened once however many processes use it. An object's id is its position.
 * One thread adds to the catalog, and another may read it. */
#pragma once

#include <pthread.h>

#include "base/intern.h"
#include "resolve/binary.h"

/* The object of code that comes from no file. */
enum { CATALOG_ANONYMOUS = 0 };

struct catalog {
    pthread_mutex_t lock;
    ARRAY(struct binary *) binaries; /* NULL for the anonymous object, and for files that are not ELF */
    struct interner identities;
};

void catalog_init(struct catalog *catalog);
void catalog_deinit(struct catalog *catalog);

/* The id of an open file, or of the vDSO for -1. */
uint32_t catalog_add(struct catalog *catalog, int fd);

/* NULL for the anonymous object, and for an id that names nothing. */
struct binary *catalog_binary(struct catalog *catalog, uint32_t object);
