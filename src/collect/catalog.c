#include "collect/catalog.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/memory.h"

void catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){.lock = PTHREAD_MUTEX_INITIALIZER};
    interner_add(&catalog->identities, "", 0);
    array_push(&catalog->binaries, (struct catalog_entry){0});
}

void catalog_deinit(struct catalog *catalog) {
    array_for_each (entry, &catalog->binaries) {
        binary_destroy(entry->binary);
        free(entry->unreadable_path);
    }
    array_deinit(&catalog->binaries);
    interner_deinit(&catalog->identities);
}

/* Its section headers come last. */
struct span own_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (struct span){0};
    return (struct span){(const uint8_t *)header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}

static void append(struct catalog *catalog, struct catalog_entry entry) {
    pthread_mutex_lock(&catalog->lock);
    array_push(&catalog->binaries, entry);
    pthread_mutex_unlock(&catalog->lock);
}

uint32_t catalog_add_image(struct catalog *catalog, struct span image, const char *name) {
    if (image.size == 0)
        return CATALOG_ANONYMOUS;
    uint32_t object = interner_add(&catalog->identities, image.bytes, image.size);
    if (object == catalog->binaries.count) {
        struct catalog_entry entry = {0};
        error_destroy(binary_open_image(image.bytes, image.size, name, &entry.binary));
        append(catalog, entry);
    }
    return object;
}

uint32_t catalog_add_named(struct catalog *catalog, int fd, const char *path) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return CATALOG_ANONYMOUS;
    const uint64_t identity[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec};
    uint32_t object = interner_add(&catalog->identities, identity, sizeof identity);
    if (object == catalog->binaries.count) {
        struct catalog_entry entry = {0};
        /* JITs map code from files that are not ELF. That is no fault: the code is just nameless. */
        error_destroy(binary_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, &entry.binary));
        append(catalog, entry);
    }
    return object;
}

uint32_t catalog_add(struct catalog *catalog, int fd) {
    if (fd < 0)
        return catalog_add_image(catalog, own_vdso(), "[vdso]");
    CLEANUP_FREE char *link = must_asprintf("/proc/self/fd/%d", fd);
    char path[PATH_MAX] = "";
    return readlink(link, path, sizeof path - 1) < 0 ? CATALOG_ANONYMOUS : catalog_add_named(catalog, fd, path);
}

uint32_t catalog_add_unreadable(struct catalog *catalog, const char *path) {
    uint32_t object = interner_add(&catalog->identities, path, strlen(path));
    if (object == catalog->binaries.count)
        append(catalog, (struct catalog_entry){.unreadable_path = must_strdup(path)});
    return object;
}

static struct catalog_entry entry_of(struct catalog *catalog, uint32_t object) {
    pthread_mutex_lock(&catalog->lock);
    struct catalog_entry entry = catalog->binaries.items[object < catalog->binaries.count ? object : CATALOG_ANONYMOUS];
    pthread_mutex_unlock(&catalog->lock);
    return entry;
}

struct binary *catalog_binary(struct catalog *catalog, uint32_t object) {
    return entry_of(catalog, object).binary;
}

const char *catalog_unreadable_path(struct catalog *catalog, uint32_t object) {
    return entry_of(catalog, object).unreadable_path;
}
