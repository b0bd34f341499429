#include "collect/sample/object_cache.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "collect/procfs.h"
#include "collect/sample/mapped_file.h"

/* The samplers need descriptors too. Past this many, a file is read at once. */
enum { MAX_OPEN_FILES = 256 };

struct object_cache *object_cache_create(struct catalog *catalog) {
    struct object_cache *cache = must_calloc(1, sizeof *cache);
    cache->catalog = catalog;
    return cache;
}

static void close_file(struct object_cache *cache, struct mapped_object *object) {
    if (object->fd < 0)
        return;
    close(object->fd);
    object->fd = -1;
    cache->open_files--;
}

void object_cache_destroy(struct object_cache *cache) {
    if (!cache)
        return;
    array_for_each (object, &cache->objects) {
        close_file(cache, *object);
        rule_table_destroy((*object)->rules);
        free((*object)->path);
        free(*object);
    }
    array_deinit(&cache->objects);
    array_deinit(&cache->by_key);
    interner_deinit(&cache->keys);
    unwinding_deinit(&cache->unwinding);
    outer_frames_deinit(&cache->outer_frames);
    free(cache);
}

/* Valid until the next call. */
static struct mapped_object **slot_of(struct object_cache *cache, const char *key) {
    uint32_t index = interner_add(&cache->keys, key, strlen(key));
    array_resize(&cache->by_key, cache->keys.entries.count);
    return &cache->by_key.items[index];
}

static struct mapped_object *object_of(struct object_cache *cache, const char *key, const char *path) {
    struct mapped_object **slot = slot_of(cache, key);
    if (!*slot) {
        *slot = must_calloc(1, sizeof **slot);
        **slot = (struct mapped_object){.path = must_strdup(path), .fd = -1};
        array_push(&cache->objects, *slot);
    }
    return *slot;
}

/* The rules get an elf_file of their own, since the binary's belongs to the thread that names addresses. */
static void attach_rules(struct object_cache *cache, struct mapped_object *object, struct elf_file *file) {
    const struct binary *binary = catalog_binary(cache->catalog, object->id);
    object->is_read = true;
    if (binary && file) {
        object->is_32_bit = file->word_size == sizeof(uint32_t);
        object->rules = rule_table_create(file, binary_functions(binary));
    } else {
        elf_file_destroy(file);
    }
}

void object_cache_read(struct object_cache *cache, struct mapped_object *object) {
    if (object->is_read)
        return;
    struct elf_file *file = NULL;
    if (object->fd < 0) {
        object->id = catalog_add_unreadable(cache->catalog, object->path);
    } else {
        error_destroy(elf_file_create(object->fd, object->path, &file));
        object->id = file ? catalog_add_named(cache->catalog, object->fd, object->path) : CATALOG_ANONYMOUS;
        if (file)
            elf_file_forget_descriptor(file);
    }
    attach_rules(cache, object, file);
    close_file(cache, object);
}

/* The 32-bit one is not in our own memory, so it comes from the first process that lives long enough. */
static struct mapped_object *vdso_object(struct object_cache *cache, pid_t pid, const struct mapping *mapping) {
    bool is_32_bit = mapping->end <= UINT32_MAX;
    struct mapped_object *object = object_of(cache, is_32_bit ? "32-bit vDSO" : "vDSO", mapping->path);
    if (object->rules)
        return object;
    size_t size = mapping->end - mapping->start;
    CLEANUP_FREE uint8_t *copy = is_32_bit ? must_malloc(size) : NULL;
    struct span image = copy ? (struct span){copy, read_process_memory(pid, mapping->start, copy, size)} : own_vdso();
    struct elf_file *file = NULL;
    if (image.size > 0)
        error_destroy(elf_file_create_from_image(image, object->path, &file));
    if (file) {
        object->id = catalog_add_image(cache->catalog, image, object->path);
        attach_rules(cache, object, file);
    }
    return object;
}

static struct mapped_object *file_object(struct object_cache *cache, pid_t pid, const struct mapping *mapping) {
    CLEANUP_FREE char *name = mapped_file_name(mapping->path);
    CLEANUP_FREE char *mapping_key = must_asprintf("%" PRIu64 " %s", mapping->inode, name);
    int fd = open_mapped_file(pid, mapping);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        /* An object that is still open or mapped keeps its inode number from being used again. */
        bool is_in_memory = strncmp(name, "/memfd:", strlen("/memfd:")) == 0 || strcmp(name, "/dev/zero") == 0;
        return is_in_memory ? NULL : object_of(cache, mapping_key, name);
    }
    CLEANUP_FREE char *file_key = must_asprintf("%lx:%lx:%lx:%lx.%lx", status.st_dev, status.st_ino, status.st_size,
                                                status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    struct mapped_object *object = object_of(cache, file_key, name);
    *slot_of(cache, mapping_key) = object;
    if (object->fd >= 0 || object->rules) {
        close(fd);
        return object;
    }
    object->fd = fd;
    object->is_read = false;
    if (++cache->open_files > MAX_OPEN_FILES || !can_keep_descriptor(fd))
        object_cache_read(cache, object);
    return object;
}

struct mapped_object *object_cache_acquire(struct object_cache *cache, pid_t pid, const struct mapping *mapping) {
    struct mapped_object *object = NULL;
    if (strcmp(mapping->path, "[vdso]") == 0)
        object = vdso_object(cache, pid, mapping);
    else if (mapping->path[0] == '/' && mapping->path[1] != '/')
        object = file_object(cache, pid, mapping);
    if (object)
        object->users++;
    return object;
}

void object_cache_release(struct object_cache *cache, struct mapped_object *object) {
    if (object && --object->users == 0)
        close_file(cache, object);
}
