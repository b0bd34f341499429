#include "collect/exact/memory_file.h"

#include <errno.h>
#include <sys/mman.h>

static struct error *failure(int *fd) {
    struct error *error = error_from_errno(errno, "cannot make memory to share with the engine");
    cleanup_close(fd);
    *fd = -1;
    return error;
}

struct error *memory_file_create(const char *name, size_t size, int *fd, void **view) {
    *fd = memfd_create(name, MFD_CLOEXEC);
    if (*fd < 0 || ftruncate(*fd, (off_t)size) != 0)
        return failure(fd);
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, *fd, 0);
    if (address == MAP_FAILED)
        return failure(fd);
    *view = address;
    return NULL;
}

struct error *memory_file_from_bytes(const char *name, const void *bytes, size_t size, int *fd) {
    *fd = memfd_create(name, MFD_CLOEXEC);
    if (*fd < 0)
        return failure(fd);
    errno = EFBIG; /* for a short write, which sets none */
    return write(*fd, bytes, size) != (ssize_t)size ? failure(fd) : NULL;
}
