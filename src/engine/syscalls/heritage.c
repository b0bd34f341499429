#include "engine/syscalls/heritage.h"

#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"
#include "engine/syscalls/memory_limits.h"
#include "engine/syscalls/seccomp.h"

#include <fcntl.h>
#include <string.h>

struct header {
    uint64_t random_state;
    size_t filters_size;
    struct memory_limit memory_limits[MEMORY_LIMIT_COUNT];
};

long heritage_write(struct thread *thread, int *file) {
    const struct filters *filters = seccomp_filters(thread);
    *file = -1;
    if (!filters && !run_settings.is_repeatable && !memory_limits_are_set())
        return 0;
    struct header header = {thread->heritage.random_state, .filters_size = filters ? filters->size : 0};
    memcpy(header.memory_limits, thread->process->memory_limits, sizeof header.memory_limits);
    int ends[2] = {-1, -1};
    long error = LINUX(SYS_pipe2, ends, O_NONBLOCK);
    if (error)
        return error;
    LINUX(SYS_fcntl, ends[1], F_SETPIPE_SZ, PAGE_BYTES + header.filters_size);
    LINUX(SYS_write, ends[1], &header, sizeof header);
    bool is_whole = LINUX(SYS_write, ends[1], filters, header.filters_size) == (long)header.filters_size;
    LINUX(SYS_close, ends[1]);
    *file = ends[0];
    return is_whole ? 0 : -ENOMEM;
}

void heritage_read(struct thread *thread, int file) {
    if (file < 0)
        return;
    struct header header = {0};
    LINUX(SYS_read, file, &header, sizeof header);
    thread->heritage.random_state = header.random_state;
    memory_limits_hand_over(header.memory_limits, HAND_OVER_ALL);
    void *filters = header.filters_size ? memory_allocate(header.filters_size) : NULL;
    if (LINUX(SYS_read, file, filters, header.filters_size) == (long)header.filters_size)
        thread->heritage.filters = filters;
    LINUX(SYS_close, file);
}
