#include "collect/catalog.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/memory.h"

void catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){.lock = PTHREAD_MUTEX_INITIALIZER};
    interner_add(&catalog->identities, "", 0);
    array_push(&catalog->binaries, NULL);
}

void catalog_deinit(struct catalog *catalog) {
    array_for_each (binary, &catalog->binaries)
        binary_destroy(*binary);
    array_deinit(&catalog->binaries);
    interner_deinit(&catalog->identities);
}

/* The kernel gives every 64-bit process the same one. Its section headers come last. */
static struct error *open_vdso(struct binary **binary) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return error_create("there is no vDSO");
    return binary_open_image(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize, "[vdso]", binary);
}

static struct error *open_file(int fd, struct binary **binary) {
    CLEANUP_FREE char *link = must_asprintf("/proc/self/fd/%d", fd);
    char path[PATH_MAX] = "";
    if (readlink(link, path, sizeof path - 1) < 0)
        return error_create("the file has no name");
    return binary_open(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, binary);
}

uint32_t catalog_add(struct catalog *catalog, int fd) {
    struct stat status = {0};
    if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)))
        return CATALOG_ANONYMOUS;
    const uint64_t identity[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                 (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec};
    uint32_t object = interner_add(&catalog->identities, identity, sizeof identity);
    if (object == catalog->binaries.count) {
        struct binary *binary = NULL;
        /* JITs map code from files that are not ELF. That is no fault: the code is just nameless. */
        error_destroy(fd < 0 ? open_vdso(&binary) : open_file(fd, &binary));
        pthread_mutex_lock(&catalog->lock);
        array_push(&catalog->binaries, binary);
        pthread_mutex_unlock(&catalog->lock);
    }
    return object;
}

struct binary *catalog_binary(struct catalog *catalog, uint32_t object) {
    pthread_mutex_lock(&catalog->lock);
    struct binary *binary = object < catalog->binaries.count ? catalog->binaries.items[object] : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return binary;
}
