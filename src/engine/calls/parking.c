#include "engine/calls/parking.h"

#include "engine/counters.h"
#include "engine/runtime/memory.h"
#include "engine/runtime/table.h"

static struct table stacks;
static struct map by_origin, by_stack_pointer, by_neighbourhood, claims;

void parking_claim(struct thread *thread, uintptr_t origin) {
    static uint32_t last_claim;
    thread->stack_origin = origin;
    thread->stack_claim = last_claim = last_claim % UINT32_MAX + 1;
    map_set(&claims, origin, thread->stack_claim);
}

bool parking_claim_holds(const struct thread *thread) {
    return map_get(&claims, thread->stack_origin) == thread->stack_claim;
}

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
    map_set(&by_neighbourhood, frames->stack_pointer & -(uintptr_t)NEARBY, index);
    for (size_t level = 0; level < depth - 1 && level < RESUMABLE_FRAMES; level++)
        map_set(&by_stack_pointer, frames[level].stack_pointer, index);
}

struct parked_stack *parking_find(uintptr_t stack_pointer) {
    uint32_t index = map_get(&by_stack_pointer, stack_pointer);
    return index ? table_at(&stacks, index) : NULL;
}

struct parked_stack *parking_find_above(uintptr_t stack_pointer) {
    enum { LARGEST_FRAME = 16 * NEARBY };
    for (uintptr_t distance = 0; distance <= LARGEST_FRAME; distance += NEARBY) {
        uint32_t index = map_get(&by_neighbourhood, (stack_pointer + distance) & -(uintptr_t)NEARBY);
        struct parked_stack *stack = index ? table_at(&stacks, index) : NULL;
        if (stack && stack->depth && stack->frames->stack_pointer - stack_pointer <= LARGEST_FRAME)
            return stack;
    }
    return NULL;
}

struct parked_stack *parking_at(uint32_t number) {
    return number + 1 < stacks.count ? table_at(&stacks, number + 1) : NULL;
}
