/* The objects that address spaces map. A file is opened when it is mapped, since it may soon be deleted, and is read
 * only once a stack leads into it. */
#pragma once

#include "collect/sample/address_space.h"
#include "collect/sample/outer_frames.h"
#include "unwind/unwinder.h"

struct mapped_object {
    char *path;
    int fd;         /* held until it is read, or until nothing maps it */
    uint32_t users; /* mappings */
    bool is_read;
    bool is_32_bit;
    uint32_t id;              /* the catalog's, once it is read */
    struct rule_table *rules; /* NULL if it cannot be read as ELF */
};

/* What all processes of a run share. */
struct object_cache {
    struct catalog *catalog;
    struct interner keys;                  /* of files by their status, and of mappings by path and inode */
    ARRAY(struct mapped_object *) by_key;  /* may hold NULL */
    ARRAY(struct mapped_object *) objects; /* each once */
    size_t open_files;
    struct unwinding unwinding;
    struct outer_frames outer_frames;
};

struct object_cache *object_cache_create(struct catalog *catalog);
void object_cache_destroy(struct object_cache *cache);

/* NULL for code that comes from no file. */
struct mapped_object *object_cache_acquire(struct object_cache *cache, pid_t pid, const struct mapping *mapping);
/* Accepts NULL. */
void object_cache_release(struct object_cache *cache, struct mapped_object *object);

/* Gives the object its id and rules. */
void object_cache_read(struct object_cache *cache, struct mapped_object *object);
