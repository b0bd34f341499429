#include "collect/exact/counter_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "collect/exact/memory_file.h"

struct error *counter_file_init(struct counter_file *file, uint64_t capacity, int *fd) {
    void *view;
    size_t size = engine_counter_file_size(capacity);
    TRY(memory_file_create("tacho-counters", size, fd, &view));
    *file = (struct counter_file){view, size, fcntl(*fd, F_DUPFD_CLOEXEC, 0)};
    /* It only saves time, so most descriptors are left for what needs them. */
    if (file->fd >= sysconf(_SC_OPEN_MAX) / 4) {
        close(file->fd);
        file->fd = -1;
    }
    return NULL;
}

void counter_file_deinit(struct counter_file *file) {
    munmap(file->header, file->size);
    cleanup_close(&file->fd);
}

/* The first counter from `from` on that is in data, or in a hole. Where that cannot be told, all is data. */
static uint64_t find(const struct counter_file *file, uint64_t from, uint64_t end, int whence) {
    off_t offset = lseek(file->fd, (off_t)(from * sizeof(int64_t)), whence);
    if (offset < 0)
        return whence == SEEK_DATA && errno != ENXIO ? from : end;
    uint64_t counter = (uint64_t)offset / sizeof(int64_t);
    return counter < end ? counter : end;
}

void counter_file_copy(const struct counter_file *file, uint64_t first, uint64_t count, int64_t *values) {
    const int64_t *counters = (const int64_t *)file->header;
    for (uint64_t at = first, end = first + count; at < end && (at = find(file, at, end, SEEK_DATA)) < end;)
        for (uint64_t hole = find(file, at, end, SEEK_HOLE); at < hole; at++)
            values[at - first] = __atomic_load_n(&counters[at], __ATOMIC_RELAXED);
}
