#include "collect/sample/outer_frames.h"

void outer_frames_deinit(struct outer_frames *outer) {
    for (size_t i = 0; i < REMEMBERED_THREADS; i++)
        array_deinit(&outer->stacks[i].frames);
}

/* The thread's, or else the one that has gone unused for longest. */
static struct remembered_stack *stack_for(struct outer_frames *outer, pid_t tid) {
    struct remembered_stack *oldest = outer->stacks;
    for (struct remembered_stack *stack = outer->stacks; stack < outer->stacks + REMEMBERED_THREADS; stack++) {
        if (stack->tid == tid)
            return stack;
        if (stack->last_use < oldest->last_use)
            oldest = stack;
    }
    return oldest;
}

void outer_frames_remember(struct outer_frames *outer, pid_t tid, const struct unwinding *unwinding) {
    struct remembered_stack *stack = stack_for(outer, tid);
    stack->tid = tid;
    stack->last_use = ++outer->uses;
    stack->is_guessed = unwinding->is_guessed;
    array_resize(&stack->frames, unwinding->frames.count);
    memcpy(stack->frames.items, unwinding->frames.items, stack->frames.count * sizeof *stack->frames.items);
}

bool outer_frames_join(struct outer_frames *outer, pid_t tid, struct unwinding *unwinding) {
    const struct remembered_stack *stack = stack_for(outer, tid);
    if (stack->tid != tid || unwinding->frames_in_copy == 0)
        return false;
    struct unwound_frame joint = unwinding->frames.items[unwinding->frames_in_copy - 1];
    for (size_t i = 0; joint.cfa && i < stack->frames.count; i++) {
        const struct unwound_frame *frame = &stack->frames.items[i];
        if (frame->cfa != joint.cfa || frame->object != joint.object || frame->function != joint.function)
            continue;
        if (unwinding->frames_in_copy + stack->frames.count - i > MAX_STACK_DEPTH)
            return false;
        unwinding->frames.count = unwinding->frames_in_copy;
        while (++i < stack->frames.count)
            array_push(&unwinding->frames, stack->frames.items[i]);
        unwinding->is_guessed |= stack->is_guessed;
        return unwinding->has_reached_root = true;
    }
    return false;
}
