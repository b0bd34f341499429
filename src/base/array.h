/* Growable arrays of any type. All zeros is an empty array, and growing moves the items.
 * The macros evaluate their array argument more than once. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/cleanup.h"

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* The layout that every ARRAY shares. */
struct __attribute__((may_alias)) any_array {
    void *items;
    size_t count;
    size_t capacity;
};

#define LENGTH_OF(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))
#define CLEANUP_ARRAY CLEANUP(array_deinit)

/* Makes room for `wanted` items in all. */
#define array_reserve(array, wanted) any_array_reserve((struct any_array *)(array), wanted, sizeof *(array)->items)

/* Sets the count. New items are zero. */
#define array_resize(array, wanted) any_array_resize((struct any_array *)(array), wanted, sizeof *(array)->items)

/* Appends a value, which may be a compound literal, and yields its index. */
#define array_push(array, ...)                               \
    ({                                                       \
        __typeof__(*(array)->items) pushed_ = (__VA_ARGS__); \
        array_reserve(array, (array)->count + 1);            \
        (array)->items[(array)->count] = pushed_;            \
        (array)->count++;                                    \
    })

#define array_sort(array, compare) any_array_sort((struct any_array *)(array), sizeof *(array)->items, compare)

/* Loops with `item` pointing at each item in turn. */
#define array_for_each(item, array) \
    for (__auto_type item = (array)->items; item && item != (array)->items + (array)->count; item++)

/* -1, 0 or 1, for the comparison functions of sorts. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Frees any ARRAY and leaves it empty. */
void array_deinit(void *array);

void any_array_grow(struct any_array *array, size_t wanted, size_t item_size);
void any_array_resize(struct any_array *array, size_t wanted, size_t item_size);
void any_array_sort(struct any_array *array, size_t item_size, int (*compare)(const void *, const void *));

static inline void any_array_reserve(struct any_array *array, size_t wanted, size_t item_size) {
    if (__builtin_expect(wanted > array->capacity, 0))
        any_array_grow(array, wanted, item_size);
}
