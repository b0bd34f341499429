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

void table_init(struct table *table, size_t item_size, size_t limit, const char *contents) {
    *table = (struct table){
        .items = memory_reserve(item_size * limit, PROT_READ | PROT_WRITE),
        .count = 1,
        .limit = (uint32_t)limit,
        .item_size = (uint32_t)item_size,
        .contents = contents,
    };
}

uint32_t table_append(struct table *table, const void *item) {
    uint32_t index = table->count;
    if (index == table->limit)
        engine_fail_full(table->contents);
    memcpy(table_at(table, index), item, table->item_size);
    __atomic_store_n(&table->count, index + 1, __ATOMIC_RELEASE);
    return index;
}

uint32_t table_search(const struct table *table, uint32_t key) {
    uint32_t low = 0, high = __atomic_load_n(&table->count, __ATOMIC_ACQUIRE);
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)table_at(table, middle) <= key)
            low = middle;
        else
            high = middle;
    }
    return low;
}
