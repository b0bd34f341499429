#include "base/array.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 8, HUGE_PAGE = 2 << 20 };

/* Page faults are most of the cost of filling a large array. The advice covers the whole of malloc's mapping, because
 * a mapping that is split in two can no longer grow without a copy. */
static void prefer_huge_pages(void *block) {
    size_t into_page = (uintptr_t)block % getpagesize();
    madvise((char *)block - into_page, into_page + malloc_usable_size(block), MADV_HUGEPAGE);
}

void array_deinit(void *array) {
    struct any_array *any = array;
    free(any->items);
    *any = (struct any_array){0};
}

void any_array_grow(struct any_array *array, size_t wanted, size_t item_size) {
    size_t doubled = array->capacity ? 2 * array->capacity : FIRST_CAPACITY;
    array->capacity = wanted > doubled ? wanted : doubled;
    array->items = must_reallocarray(array->items, array->capacity, item_size);
    if (array->capacity * item_size >= HUGE_PAGE)
        prefer_huge_pages(array->items);
}

void any_array_resize(struct any_array *array, size_t wanted, size_t item_size) {
    any_array_reserve(array, wanted, item_size);
    if (wanted > array->count)
        memset((char *)array->items + array->count * item_size, 0, (wanted - array->count) * item_size);
    array->count = wanted;
}

void any_array_sort(struct any_array *array, size_t item_size, int (*compare)(const void *, const void *)) {
    if (array->count)
        qsort(array->items, array->count, item_size, compare);
}
