#include "engine/runtime/memory.h"

#include "engine/loader/library.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/fixed_layout.h"
#include "engine/runtime/linux.h"

#include <sys/mman.h>

extern const char engine_end[] __asm__("_end") __attribute__((visibility("hidden")));

static size_t reserved;

void *memory_try_to_reserve(size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    /* The code cache must lie near the program, wherever that is put. */
    long address = protection & PROT_EXEC ? fixed_layout_map(size, protection, flags, -1, 0)
                                          : LINUX(SYS_mmap, 0, size, protection, flags, -1, 0);
    if (linux_failed(address))
        return NULL;
    __atomic_add_fetch(&reserved, size, __ATOMIC_RELAXED);
    return (void *)address;
}

void *memory_reserve(size_t size, int protection) {
    void *memory = memory_try_to_reserve(size, protection);
    if (!memory)
        engine_fail(0, "the engine cannot reserve %smemory; see ulimit -v and ulimit -d",
                    protection & PROT_EXEC ? "executable " : "");
    return memory;
}

void memory_release(void *memory, size_t size) {
    LINUX(SYS_munmap, memory, size);
    __atomic_sub_fetch(&reserved, size, __ATOMIC_RELAXED);
}

size_t memory_reserved(void) {
    return __atomic_load_n(&reserved, __ATOMIC_RELAXED) + (size_t)(engine_end - (const char *)engine_header);
}

void *memory_allocate(size_t size) {
    enum { CHUNK_SIZE = 256 << 10 };
    static char *next;
    static size_t left;
    size = (size + 15) & -16UL;
    if (size > CHUNK_SIZE / 4)
        return memory_reserve(size, PROT_READ | PROT_WRITE);
    if (size > left) {
        next = memory_reserve(CHUNK_SIZE, PROT_READ | PROT_WRITE);
        left = CHUNK_SIZE;
    }
    left -= size;
    next += size;
    return next - size;
}
