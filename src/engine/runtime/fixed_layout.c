#include "engine/runtime/fixed_layout.h"

#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/linux.h"

#include <sys/mman.h>

/* Mappings go downwards, as the kernel's do. */
static uintptr_t lowest = FIXED_MAPPINGS_END;

uintptr_t fixed_layout_take(size_t size) {
    if (!run_settings.is_repeatable || size > __atomic_load_n(&lowest, __ATOMIC_RELAXED) - FIXED_MAPPINGS_START)
        return 0;
    return __atomic_sub_fetch(&lowest, page_up(size), __ATOMIC_RELAXED);
}

void fixed_layout_give_back(uintptr_t start, size_t size) {
    if (size <= FIXED_MAPPINGS_END - start)
        __atomic_compare_exchange_n(&lowest, &start, start + page_up(size), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void fixed_layout_confirm(uintptr_t suggested, size_t size, long result) {
    if (linux_failed(result))
        fixed_layout_give_back(suggested, size);
    else if (run_settings.is_repeatable && (uintptr_t)result != suggested)
        channel_tell(ENGINE_WARNING, 0, "some memory could not be given a fixed address, so the counts may vary");
}

long fixed_layout_reserve(size_t size) {
    uintptr_t suggested = fixed_layout_take(size);
    long result = LINUX(SYS_mmap, suggested, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    fixed_layout_confirm(suggested, size, result);
    return result;
}
