/* The calls that wait under a signal mask of their own. */
#include "engine/syscalls/syscalls.h"

#include <errno.h>

/* A handler that interrupts one of these runs under the call's mask, which the kernel does not show to ours. */
static long wait_with_mask(struct thread *thread, const uint64_t arguments[6], uintptr_t mask) {
    struct thread_signals *signals = &thread->signals;
    long result = syscall_pass(thread, arguments);
    /* io_uring_enter reports what it has submitted, even if it is then interrupted. */
    bool is_interrupted =
        signals->arrival_count &&
        (result == -EINTR || (signals->interrupted_mask & SIGNAL_BIT(signals->arrivals[0].info.si_signo)));
    signals->has_temporary_mask =
        is_interrupted && mask && !guarded_copy(&signals->temporary_mask, (const void *)mask, sizeof(uint64_t));
    return result;
}

long handle_sigsuspend(struct thread *thread, const uint64_t arguments[6]) {
    return wait_with_mask(thread, arguments, arguments[0]);
}

long handle_ppoll(struct thread *thread, const uint64_t arguments[6]) {
    return wait_with_mask(thread, arguments, arguments[3]);
}

long handle_epoll_pwait(struct thread *thread, const uint64_t arguments[6]) {
    return wait_with_mask(thread, arguments, arguments[4]);
}

static uintptr_t pointer_at(uintptr_t address) {
    uintptr_t pointer = 0;
    if (address)
        guarded_copy(&pointer, (const void *)address, sizeof pointer);
    return pointer;
}

long handle_io_uring_enter(struct thread *thread, const uint64_t arguments[6]) {
    enum { EXTENDED_ARGUMENT = 8 };
    return wait_with_mask(thread, arguments,
                          arguments[3] & EXTENDED_ARGUMENT ? pointer_at(arguments[4]) : arguments[4]);
}

long handle_pselect(struct thread *thread, const uint64_t arguments[6]) {
    return wait_with_mask(thread, arguments, pointer_at(arguments[5]));
}
