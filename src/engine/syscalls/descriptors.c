#include "engine/syscalls/descriptors.h"

#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/syscalls/syscalls.h"

#include <fcntl.h>

int descriptor_hide(int descriptor, int wanted) {
    struct rlimit limit = {0};
    LINUX(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    long moved = -EMFILE, floor = limit.rlim_cur > (rlim_t)wanted ? wanted : (long)limit.rlim_cur - 1;
    for (; moved == -EMFILE && floor > 2; floor--)
        moved = LINUX(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, floor);
    LINUX(SYS_close, descriptor);
    return moved < 0 ? -1 : (int)moved;
}

/* Where the process keeps this descriptor, if it is the engine's. */
static int *find_hidden(struct process *process, uint64_t argument) {
    int descriptor = (int)argument;
    if (descriptor < 0)
        return NULL;
    return descriptor == process->channel      ? &process->channel
           : descriptor == process->executable ? &process->executable
                                               : NULL;
}

long handle_descriptor_use(struct thread *thread, const uint64_t arguments[6]) {
    return find_hidden(thread->process, arguments[0]) ? -EBADF : syscall_pass(thread, arguments);
}

long handle_dup_onto(struct thread *thread, const uint64_t arguments[6]) {
    int *hidden = find_hidden(thread->process, arguments[1]);
    if (hidden) {
        engine_lock();
        *hidden = descriptor_hide(*hidden, CHANNEL_DESCRIPTOR);
        engine_unlock();
    }
    return handle_descriptor_use(thread, arguments);
}

long handle_close_range(struct thread *thread, const uint64_t arguments[6]) {
    int64_t first = (uint32_t)arguments[0], last = (uint32_t)arguments[1];
    int channel = thread->process->channel, executable = thread->process->executable;
    const int64_t gaps[] = {channel < executable ? channel : executable, channel < executable ? executable : channel,
                            last + 1};
    long result = first > last ? -EINVAL : 0;
    for (size_t index = 0; index < sizeof gaps / sizeof *gaps && !result; index++) {
        int64_t gap = gaps[index];
        if (gap < first || gap > last + 1)
            continue;
        if (gap > first)
            result = LINUX(SYS_close_range, first, gap - 1, arguments[2]);
        first = gap + 1;
    }
    return result;
}
