#include "engine/syscalls/heritage.h"

#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"
#include "engine/syscalls/seccomp.h"

struct header {
    uint64_t random_state;
    size_t filters_size;
};

int heritage_write(struct thread *thread) {
    const struct filters *filters = seccomp_filters(thread);
    if (!filters && !run_settings.is_repeatable)
        return -1;
    struct header header = {thread->heritage.random_state, filters ? filters->size : 0};
    long file = LINUX(SYS_memfd_create, "tacho-heritage", 0);
    LINUX(SYS_write, file, &header, sizeof header);
    LINUX(SYS_write, file, filters, header.filters_size);
    return file < 0 ? -1 : (int)file;
}

void heritage_read(struct thread *thread, int file) {
    if (file < 0)
        return;
    struct header header = {0};
    LINUX(SYS_pread64, file, &header, sizeof header, 0);
    thread->heritage.random_state = header.random_state;
    void *filters = header.filters_size ? memory_allocate(header.filters_size) : NULL;
    if (LINUX(SYS_pread64, file, filters, header.filters_size, sizeof header) == (long)header.filters_size)
        thread->heritage.filters = filters;
    LINUX(SYS_close, file);
}
