#include "base/array.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 8 };

void array_deinit(void *array) {
    struct any_array *any = array;
    free(any->items);
    *any = (struct any_array){0};
}

void any_array_grow(struct any_array *array, size_t wanted, size_t item_size) {
    size_t doubled = array->capacity ? 2 * array->capacity : FIRST_CAPACITY;
    array->capacity = wanted > doubled ? wanted : doubled;
    array->items = must_reallocarray(array->items, array->capacity, item_size);
    prefer_huge_pages(array->items, array->capacity * item_size);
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
