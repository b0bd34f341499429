/* Follows the calls that make, change and remove code. */
#include "engine/cache/regions.h"
#include "engine/counters.h"
#include "engine/runtime/fixed_layout.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/syscalls/syscalls.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

enum { ACCESS_BITS = PROT_READ | PROT_WRITE | PROT_EXEC };

/* The translator has to read what the program only executes. */
static long pass_with_readable_code(struct thread *thread, const uint64_t arguments[6]) {
    uint64_t changed[6];
    memcpy(changed, arguments, sizeof changed);
    if (changed[2] & PROT_EXEC)
        changed[2] |= PROT_READ;
    return syscall_pass(thread, changed);
}

static long map(struct thread *thread, const uint64_t arguments[6]) {
    int protection = (int)arguments[2], flags = (int)arguments[3];
    if (!run_settings.is_repeatable || arguments[0] ||
        (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_HUGETLB)))
        return pass_with_readable_code(thread, arguments);
    return fixed_layout_map(arguments[1], protection | (protection & PROT_EXEC ? PROT_READ : 0), flags,
                            (int)arguments[4], arguments[5]);
}

long handle_mmap(struct thread *thread, const uint64_t arguments[6]) {
    int protection = (int)arguments[2] & ACCESS_BITS, flags = (int)arguments[3];
    long result = map(thread, arguments);
    bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;
    if (linux_failed(result) || !((protection & PROT_EXEC) || (flags & MAP_FIXED)))
        return result;
    uintptr_t start = (uintptr_t)result, end = page_up(start + arguments[1]);
    engine_lock();
    if (!(protection & PROT_EXEC))
        regions_unmap(start, end);
    else if (flags & MAP_ANONYMOUS)
        regions_map(start, end, protection, is_shared, (struct code_id){object_anonymous(), .address = start});
    else
        regions_map(start, end, protection, is_shared, object_identify((int)arguments[4], arguments[5]));
    engine_unlock();
    return result;
}

/* Forgets the code first: afterwards, another thread may already have mapped something else there. */
long handle_munmap(struct thread *thread, const uint64_t arguments[6]) {
    if (thread->context.interrupted)
        return SYSCALL_POSTPONED;
    if (arguments[0] % PAGE_BYTES == 0) {
        engine_lock();
        regions_unmap(arguments[0], page_up(arguments[0] + arguments[1]));
        engine_unlock();
    }
    long result = program_syscall_now(SYS_munmap, (uint64_t[6]){arguments[0], arguments[1], [5] = ENGINE_CALL_MARK});
    if (!result)
        fixed_layout_give_back(arguments[0], arguments[1]);
    return result;
}

long handle_mprotect(struct thread *thread, const uint64_t arguments[6]) {
    long result = pass_with_readable_code(thread, arguments);
    if (result)
        return result;
    engine_lock();
    if (arguments[2] & PROT_GROWSDOWN)
        regions_protect_stack(page_up(arguments[0] + arguments[1]), (int)arguments[2] & ACCESS_BITS);
    else
        regions_protect(arguments[0], page_up(arguments[0] + arguments[1]), (int)arguments[2] & ACCESS_BITS);
    engine_unlock();
    return 0;
}

static long remap(struct thread *thread, const uint64_t arguments[6]) {
    if (!run_settings.is_repeatable || (int)arguments[3] != MREMAP_MAYMOVE)
        return syscall_pass(thread, arguments);
    size_t size = arguments[2];
    long result = LINUX(SYS_mremap, arguments[0], arguments[1], size, 0);
    if (result != -ENOMEM)
        return result;
    long place = fixed_layout_reserve(size);
    if (linux_failed(place))
        return syscall_pass(thread, arguments);
    result = LINUX(SYS_mremap, arguments[0], arguments[1], size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    if (linux_failed(result))
        LINUX(SYS_munmap, place, size);
    return result;
}

long handle_mremap(struct thread *thread, const uint64_t arguments[6]) {
    engine_lock();
    long result = remap(thread, arguments);
    if (!linux_failed(result))
        regions_move(arguments[0], page_up(arguments[0] + arguments[1]), (uintptr_t)result,
                     page_up((uintptr_t)result + arguments[2]));
    engine_unlock();
    return result;
}

long handle_shmat(struct thread *thread, const uint64_t arguments[6]) {
    long result = syscall_pass(thread, arguments);
    struct shmid_ds segment = {0};
    if (linux_failed(result) || !(arguments[2] & SHM_EXEC) || LINUX(SYS_shmctl, arguments[0], IPC_STAT, &segment))
        return result;
    uintptr_t start = (uintptr_t)result;
    engine_lock();
    regions_map(start, page_up(start + segment.shm_segsz), ACCESS_BITS, true,
                (struct code_id){object_anonymous(), .address = start});
    engine_unlock();
    return result;
}

/* The kernel's heap starts at a random address. */
long handle_brk(struct thread *thread, const uint64_t arguments[6]) {
    static uintptr_t end = FIXED_HEAP_START;
    if (!run_settings.is_repeatable)
        return syscall_pass(thread, arguments);
    engine_lock();
    uintptr_t wanted = arguments[0], from = page_up(end), to = page_up(wanted);
    bool is_granted = wanted >= FIXED_HEAP_START && wanted < FIXED_MAPPINGS_START;
    if (is_granted && to > from) {
        is_granted = !linux_failed(LINUX(SYS_mmap, from, to - from, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
    } else if (is_granted && to < from) {
        regions_unmap(to, from);
        LINUX(SYS_munmap, to, from - to);
    }
    wanted = end = is_granted ? wanted : end;
    engine_unlock();
    return (long)wanted;
}
