#include "engine/runtime/fixed_layout.h"

#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/linux.h"

#include <sys/mman.h>

/* Mappings go downwards, as the kernel's do. */
static uintptr_t lowest = FIXED_MAPPINGS_END;

void fixed_layout_give_back(uintptr_t start, size_t size) {
    if (size <= FIXED_MAPPINGS_END - start)
        __atomic_compare_exchange_n(&lowest, &start, start + page_up(size), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

long fixed_layout_map(size_t size, int protection, int flags, int file, uint64_t offset) {
    if (run_settings.is_repeatable && size <= __atomic_load_n(&lowest, __ATOMIC_RELAXED) - FIXED_MAPPINGS_START) {
        uintptr_t start = __atomic_sub_fetch(&lowest, page_up(size), __ATOMIC_RELAXED);
        long result = LINUX(SYS_mmap, start, size, protection, flags | MAP_FIXED_NOREPLACE, file, offset);
        if (!linux_failed(result))
            return result;
        if (result != -EEXIST)
            fixed_layout_give_back(start, size);
    }
    long result = LINUX(SYS_mmap, 0, size, protection, flags, file, offset);
    if (run_settings.is_repeatable && !linux_failed(result))
        channel_tell(ENGINE_WARNING, 0, "some memory could not be given a fixed address, so the counts may vary");
    return result;
}

long fixed_layout_reserve(size_t size) {
    return fixed_layout_map(size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}
