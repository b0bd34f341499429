#include "engine/syscalls/fixed_random.h"

#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/syscalls/syscalls.h"

#include <sys/stat.h>
#include <sys/uio.h>

/* SplitMix64. */
uint64_t fixed_random_next(struct thread *thread) {
    uint64_t bits = thread->heritage.random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

void fixed_random_fill(struct thread *thread, void *buffer, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t bits = fixed_random_next(thread);
        guarded_copy((char *)buffer + done, &bits, size - done < sizeof bits ? size - done : sizeof bits);
    }
}

/* These make the real call first, for its checks and its length, and then replace the bytes. */
long handle_getrandom(struct thread *thread, const uint64_t arguments[6]) {
    long result = syscall_pass(thread, arguments);
    if (run_settings.is_repeatable && result > 0)
        fixed_random_fill(thread, (void *)arguments[0], (size_t)result);
    return result;
}

static bool must_replace(uint64_t descriptor, long result) {
    enum { DEV_RANDOM = 0x108, DEV_URANDOM = 0x109 };
    if (!run_settings.is_repeatable || result <= 0)
        return false;
    struct stat status = {0};
    LINUX(SYS_fstat, descriptor, &status);
    return S_ISCHR(status.st_mode) && (status.st_rdev == DEV_RANDOM || status.st_rdev == DEV_URANDOM);
}

long handle_read(struct thread *thread, const uint64_t arguments[6]) {
    long result = syscall_pass(thread, arguments);
    if (must_replace(arguments[0], result))
        fixed_random_fill(thread, (void *)arguments[1], (size_t)result);
    return result;
}

long handle_readv(struct thread *thread, const uint64_t arguments[6]) {
    long result = syscall_pass(thread, arguments);
    size_t left = must_replace(arguments[0], result) ? (size_t)result : 0;
    struct iovec piece;
    for (const struct iovec *next = (const void *)arguments[1]; left && !guarded_copy(&piece, next++, sizeof piece);) {
        size_t size = piece.iov_len < left ? piece.iov_len : left;
        fixed_random_fill(thread, piece.iov_base, size);
        left -= size;
    }
    return result;
}
