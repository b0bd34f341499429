#include "engine/syscalls/memory_limits.h"

#include "engine/channel.h"
#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"
#include "engine/syscalls/syscalls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const int resources[MEMORY_LIMIT_COUNT] = {RLIMIT_AS, RLIMIT_DATA};

static struct rlimit kernel_limit(int resource) {
    struct rlimit limit = {0};
    LINUX(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit;
}

static uint64_t lower(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

uint64_t memory_limits_lowest(void) {
    return lower(kernel_limit(RLIMIT_AS).rlim_cur, kernel_limit(RLIMIT_DATA).rlim_cur);
}

bool memory_limits_are_set(void) {
    const struct memory_limit *limits = current_process()->memory_limits;
    return limits[0].is_set || limits[1].is_set;
}

void memory_limits_hand_over(const struct memory_limit *limits, enum hand_over extent) {
    for (int index = 0; index < MEMORY_LIMIT_COUNT; index++) {
        if (!limits[index].is_set)
            continue;
        struct rlimit value = limits[index].value;
        if (extent == HAND_OVER_SOFT)
            value.rlim_max = kernel_limit(resources[index]).rlim_max;
        LINUX(SYS_prlimit64, 0, resources[index], &value, NULL);
    }
}

static long set_limit(struct memory_limit *limit, int resource, struct rlimit current, struct rlimit wanted) {
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    /* Whether a hard limit may rise is for the kernel to say. */
    uint64_t ceiling = wanted.rlim_max > current.rlim_max ? RLIM_INFINITY : kernel_limit(resource).rlim_max;
    uint64_t extra = memory_reserved();
    struct rlimit raised = {lower(wanted.rlim_cur + lower(extra, RLIM_INFINITY - wanted.rlim_cur), ceiling),
                            lower(wanted.rlim_max + lower(extra, RLIM_INFINITY - wanted.rlim_max), ceiling)};
    long result = LINUX(SYS_prlimit64, 0, resource, &raised, NULL);
    if (!result)
        *limit = (struct memory_limit){wanted, true};
    return result;
}

void memory_limits_take_back(void) {
    struct memory_limit *limits = current_process()->memory_limits;
    for (int index = 0; index < MEMORY_LIMIT_COUNT; index++)
        if (limits[index].is_set)
            set_limit(&limits[index], resources[index], limits[index].value, limits[index].value);
}

static long exchange_limit(struct thread *thread, const uint64_t arguments[6], int resource, uintptr_t given,
                           uintptr_t old) {
    if (resource != RLIMIT_AS && resource != RLIMIT_DATA)
        return syscall_pass(thread, arguments);
    struct memory_limit *limit = &thread->process->memory_limits[resource == RLIMIT_DATA];
    struct rlimit current = limit->is_set ? limit->value : kernel_limit(resource), wanted;
    if (given && guarded_copy(&wanted, (const void *)given, sizeof wanted))
        return -EFAULT;
    long result = given ? set_limit(limit, resource, current, wanted) : 0;
    return result || !old ? result : guarded_copy((void *)old, &current, sizeof current);
}

long handle_limit(struct thread *thread, const uint64_t arguments[6]) {
    if (syscall_number(thread) == SYS_setrlimit)
        return exchange_limit(thread, arguments, (int)arguments[0], arguments[1], 0);
    if (syscall_number(thread) == SYS_getrlimit)
        return exchange_limit(thread, arguments, (int)arguments[0], 0, arguments[1]);
    if ((int)arguments[0] && (int)arguments[0] != LINUX(SYS_getpid))
        return syscall_pass(thread, arguments);
    return exchange_limit(thread, arguments, (int)arguments[1], arguments[2], arguments[3]);
}

/* A privileged process may lock more than its limit. Inaccessible pages cost nothing to try that with. */
static bool is_locking_limited(uint64_t limit) {
    if (limit == RLIM_INFINITY)
        return false;
    size_t size = limit + PAGE_BYTES;
    long trial = LINUX(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (!linux_failed(trial))
        LINUX(SYS_munmap, trial, size);
    return trial == -EAGAIN;
}

static uint64_t program_size(void) {
    char text[32] = "";
    long file = LINUX(SYS_open, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    LINUX(SYS_read, file, text, sizeof text - 1);
    LINUX(SYS_close, file);
    return (uint64_t)parse_integer(&(const char *){text}) * PAGE_BYTES - memory_reserved();
}

long handle_mlockall(struct thread *thread, const uint64_t arguments[6]) {
    int flags = (int)arguments[0];
    uint64_t limit = kernel_limit(RLIMIT_MEMLOCK).rlim_cur;
    if (!(flags & (MCL_CURRENT | MCL_FUTURE)) || (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)))
        return -EINVAL;
    /* Without MCL_ONFAULT the kernel would fill in all of the engine's reservations. */
    if (!is_locking_limited(limit))
        return syscall_pass(thread, (uint64_t[6]){arguments[0] | MCL_ONFAULT});
    if ((flags & MCL_CURRENT) && program_size() > limit)
        return -ENOMEM;
    channel_tell(ENGINE_WARNING, 0, "mlockall locked nothing, because the engine does not fit under ulimit -l");
    return 0;
}
