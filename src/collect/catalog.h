/* The binaries that the run has mapped, each opened once however many processes use it. An object's id is its position.
 * One thread adds to the catalog, and another may read it. */
#pragma once

#include <pthread.h>

#include "base/intern.h"
#include "resolve/binary.h"
#include "resolve/elf_file.h"

/* The object of code that comes from no file. */
enum { CATALOG_ANONYMOUS = 0 };

struct catalog_entry {
    struct binary *binary; /* NULL for the anonymous object, and for files that are not ELF or cannot be read */
    char *unreadable_path;
};

struct catalog {
    pthread_mutex_t lock;
    ARRAY(struct catalog_entry) binaries;
    struct interner identities;
};

void catalog_init(struct catalog *catalog);
void catalog_deinit(struct catalog *catalog);

/* The id of an open file, or of the vDSO for -1. */
uint32_t catalog_add(struct catalog *catalog, int fd);

/* The same for a file that goes by another path than our own view gives it, as when it is deleted or in a container. */
uint32_t catalog_add_named(struct catalog *catalog, int fd, const char *path);

/* Copies the image, which is laid out as a file. */
uint32_t catalog_add_image(struct catalog *catalog, struct span image, const char *name);

/* The id of a mapped file of which only the path is known; and that path, or NULL for any other id. */
uint32_t catalog_add_unreadable(struct catalog *catalog, const char *path);
const char *catalog_unreadable_path(struct catalog *catalog, uint32_t object);

/* The kernel gives every 64-bit process the same one. Empty if there is none. */
struct span own_vdso(void);

/* NULL for the anonymous object, and for an id that names nothing. */
struct binary *catalog_binary(struct catalog *catalog, uint32_t object);
