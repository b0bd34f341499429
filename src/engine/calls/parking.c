#include "engine/calls/parking.h"

#include "engine/counters.h"
#include "engine/runtime/memory.h"

static struct table stacks;
static struct map by_origin, by_stack_pointer;

void parking_add(uintptr_t origin, const struct frame *frames, size_t depth) {
    if (!stacks.items)
        table_init(&stacks, sizeof(struct parked_stack), counters_capacity(), "coroutine stacks");
    uint32_t index = map_get(&by_origin, origin);
    if (!index) {
        index = table_append(&stacks, &(struct parked_stack){.origin = origin});
        map_set(&by_origin, origin, index);
    }
    struct parked_stack *stack = table_at(&stacks, index);
    if (depth > stack->capacity) {
        stack->capacity = (uint32_t)(depth + depth / 2);
        stack->frames = memory_allocate(stack->capacity * sizeof *frames);
    }
    stack->depth = (uint32_t)depth;
    memcpy(stack->frames, frames, depth * sizeof *frames);
    for (size_t level = 0; level < depth - 1 && level < RESUMABLE_FRAMES; level++)
        map_set(&by_stack_pointer, frames[level].stack_pointer, index);
}

struct parked_stack *parking_find(uintptr_t stack_pointer) {
    uint32_t index = map_get(&by_stack_pointer, stack_pointer);
    return index ? table_at(&stacks, index) : NULL;
}
