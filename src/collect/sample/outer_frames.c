#include "collect/sample/outer_frames.h"

enum { STACKS_PER_THREAD = 16, DEEP_STACK_BYTES = 8 << 10 };

void outer_frames_deinit(struct outer_frames *outer) {
    for (size_t i = 0; i < REMEMBERED_STACKS; i++)
        array_deinit(&outer->stacks[i].frames);
}

/* The oldest, or the thread's own oldest once it has its share. */
static struct remembered_stack *stack_to_replace(struct outer_frames *outer, pid_t tid) {
    struct remembered_stack *oldest = outer->stacks, *own_oldest = NULL;
    size_t own_count = 0;
    for (struct remembered_stack *stack = outer->stacks; stack < outer->stacks + REMEMBERED_STACKS; stack++) {
        if (stack->last_use < oldest->last_use)
            oldest = stack;
        own_count += stack->tid == tid;
        if (stack->tid == tid && (!own_oldest || stack->last_use < own_oldest->last_use))
            own_oldest = stack;
    }
    return own_count < STACKS_PER_THREAD ? oldest : own_oldest;
}

/* The root frame has no address of its own. */
static bool is_deep(const struct unwinding *unwinding) {
    size_t count = unwinding->frames.count;
    return unwinding->frames_in_copy < count ||
           (count > 2 && unwinding->frames.items[count - 2].cfa - unwinding->frames.items[0].cfa >= DEEP_STACK_BYTES);
}

void outer_frames_remember(struct outer_frames *outer, pid_t tid, const struct unwinding *unwinding) {
    if (!is_deep(unwinding))
        return;
    struct remembered_stack *stack = stack_to_replace(outer, tid);
    stack->tid = tid;
    stack->last_use = ++outer->uses;
    stack->is_guessed = unwinding->is_guessed;
    array_resize(&stack->frames, unwinding->frames.count);
    memcpy(stack->frames.items, unwinding->frames.items, stack->frames.count * sizeof *stack->frames.items);
}

/* The position after the stack's frame that matches the joint, or 0. */
static size_t find_joint(const struct remembered_stack *stack, const struct unwound_frame *joint) {
    array_for_each (frame, &stack->frames)
        if (frame->cfa == joint->cfa && frame->object == joint->object && frame->function == joint->function)
            return (size_t)(frame - stack->frames.items) + 1;
    return 0;
}

bool outer_frames_join(struct outer_frames *outer, pid_t tid, struct unwinding *unwinding) {
    if (unwinding->frames_in_copy == 0)
        return false;
    const struct unwound_frame *joint = &unwinding->frames.items[unwinding->frames_in_copy - 1];
    const struct remembered_stack *newest = NULL;
    for (const struct remembered_stack *stack = outer->stacks; stack < outer->stacks + REMEMBERED_STACKS; stack++)
        if (joint->cfa && stack->tid == tid && (!newest || stack->last_use > newest->last_use) &&
            find_joint(stack, joint))
            newest = stack;
    if (!newest)
        return false;
    size_t first = find_joint(newest, joint);
    if (unwinding->frames_in_copy + newest->frames.count - first > MAX_STACK_DEPTH)
        return false;
    unwinding->frames.count = unwinding->frames_in_copy;
    for (size_t i = first; i < newest->frames.count; i++)
        array_push(&unwinding->frames, newest->frames.items[i]);
    unwinding->is_guessed |= newest->is_guessed;
    return unwinding->has_reached_root = true;
}
