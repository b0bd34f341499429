/* Keeps the channel open, and makes its descriptor look unused. */
#include "engine/channel.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/syscalls/syscalls.h"

static bool is_channel(const struct thread *thread, uint64_t descriptor) {
    return thread->process->channel >= 0 && (int)descriptor == thread->process->channel;
}

long handle_descriptor_use(struct thread *thread, const uint64_t arguments[6]) {
    return is_channel(thread, arguments[0]) ? -EBADF : syscall_pass(thread, arguments);
}

long handle_dup_onto(struct thread *thread, const uint64_t arguments[6]) {
    if (is_channel(thread, arguments[1])) {
        engine_lock();
        channel_adopt(thread->process->channel);
        engine_unlock();
    }
    return handle_descriptor_use(thread, arguments);
}

long handle_close_range(struct thread *thread, const uint64_t arguments[6]) {
    uint32_t first = (uint32_t)arguments[0], last = (uint32_t)arguments[1],
             channel = (uint32_t)thread->process->channel;
    if (thread->process->channel < 0 || channel < first || channel > last)
        return syscall_pass(thread, arguments);
    long result = channel > first ? LINUX(SYS_close_range, first, channel - 1, arguments[2]) : 0;
    return !result && channel < last ? LINUX(SYS_close_range, channel + 1, last, arguments[2]) : result;
}
