#include "engine/calls/coroutines.h"

#include "engine/calls/parking.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/translate/decode_x86_64.h"

/* The functions in which a stack has been resumed. */
static struct map resuming_functions;

/* Then the frames known at an address may be those of a stack that has moved away, and whose place another has taken.
 */
static bool stacks_have_moved;

static uintptr_t stack_pointer_of(const struct thread *thread) {
    return thread->context.registers[RSP];
}

static size_t depth_of(const struct thread *thread) {
    return (size_t)(thread->shadow_base - thread->context.shadow_top);
}

static const struct edge *edge_of(const struct frame *frame) {
    return edge_of_continuation(frame->continuation);
}

static bool is_nearby(uintptr_t left, uintptr_t right) {
    return left - right + NEARBY < 2 * (uintptr_t)NEARBY;
}

/* The call whose return leaves the stack pointer here, with any tail frames above it; or NULL. */
static const struct frame *find_returning_call(const struct frame *frames, size_t depth, uintptr_t stack_pointer) {
    for (size_t level = 0; level + 1 < depth && level < RESUMABLE_FRAMES; level++)
        if (frames[level].stack_pointer + 8 == stack_pointer && frames[level + 1].stack_pointer + 8 != stack_pointer)
            return &frames[level];
    return NULL;
}

static bool returns_to(const struct frame *frame, struct code_id after) {
    struct code_id site = edge_of(frame)->site;
    return after.object == site.object && after.address - site.address - 1 < LONGEST_INSTRUCTION;
}

static bool is_copied(const struct frame *frame, const struct frame *root, uintptr_t distance) {
    for (uintptr_t address; frame < root; frame++)
        if (edge_of(frame)->has_return_address &&
            (guarded_copy(&address, (const void *)(frame->stack_pointer + distance), sizeof address) ||
             !returns_to(frame, place_at(address).id)))
            return false;
    return true;
}

static bool is_own(const struct thread *thread, uintptr_t origin) {
    return origin == thread->stack_origin && parking_claim_holds(thread);
}

static void keep_frames(const struct thread *thread) {
    if (depth_of(thread) > 1 && parking_claim_holds(thread))
        parking_add(thread->stack_origin, thread->context.shadow_top, depth_of(thread));
}

static void park(struct thread *thread) {
    keep_frames(thread);
    shadow_stack_close_all(thread);
}

static void take_up(struct thread *thread, const struct frame *frames, size_t depth, uintptr_t origin) {
    park(thread);
    shadow_stack_load(thread, frames, depth);
    parking_claim(thread, origin);
}

/* Another thread's frames may be changing, but not those below its call of a scheduler. */
static const struct frame *top_of(const struct thread *other) {
    return __atomic_load_n(&other->context.shadow_top, __ATOMIC_RELAXED);
}

static bool resume(struct thread *thread, const struct place *target, const struct frame *frames, size_t depth,
                   uintptr_t origin) {
    const struct frame *call = find_returning_call(frames, depth, stack_pointer_of(thread));
    depth = call ? (size_t)(frames + depth - (call + 1)) : 0;
    if (!call || is_own(thread, origin) || edge_of(call + 1)->function != target->function ||
        !shadow_stack_has_room(thread, depth) || (stacks_have_moved && !is_copied(call + 1, call + depth, 0)))
        return false;
    /* Otherwise it may be no resumption: every goroutine ends by a return to just before such a call. */
    if (returns_to(call, target->id))
        map_set(&resuming_functions, target->function, true);
    take_up(thread, call + 1, depth, origin);
    return true;
}

static bool resume_parked(struct thread *thread, const struct place *target) {
    struct parked_stack *stack = parking_find(stack_pointer_of(thread) - 8);
    if (!stack || !resume(thread, target, stack->frames, stack->depth, stack->origin))
        return false;
    stack->depth = 0;
    return true;
}

/* A switch in inline assembly makes no call, so its stack is resumed inside the newest frame. */
static bool resume_inline(struct thread *thread, const struct place *target) {
    struct parked_stack *stack = target->is_entry ? NULL : parking_find_above(stack_pointer_of(thread));
    if (!stack || is_own(thread, stack->origin) || edge_of(stack->frames)->function != target->function ||
        !shadow_stack_has_room(thread, stack->depth))
        return false;
    take_up(thread, stack->frames, stack->depth, stack->origin);
    stack->depth = 0;
    return true;
}

/* Go leaves a stack by calling its scheduler, which may still be running, or asleep, when another thread resumes the
 * stack. */
static bool resume_from_other_thread(struct thread *thread, const struct place *target) {
    for (struct thread *other = threads_first(); other && !target->is_entry; other = other->next) {
        const struct frame *top = top_of(other);
        if (parking_claim_holds(other) &&
            resume(thread, target, top, (size_t)(other->shadow_base - top), other->stack_origin))
            return true;
    }
    return false;
}

static uintptr_t distance_moved(const struct thread *thread, const struct frame *call) {
    return stack_pointer_of(thread) - 8 - call->stack_pointer;
}

/* The call that returns to the target, if the thread's stack is a copy of what lies below that call; or NULL. */
static const struct frame *find_copied_call(const struct thread *thread, const struct place *target,
                                            const struct frame *frames, size_t depth) {
    for (const struct frame *call = frames; call + 1 < frames + depth && call < frames + RESUMABLE_FRAMES; call++)
        if (!is_nearby(distance_moved(thread, call), 0) && returns_to(call, target->id) &&
            is_copied(call + 1, frames + depth - 1, distance_moved(thread, call)))
            return call;
    return NULL;
}

static void move_frames(struct thread *thread, uintptr_t distance) {
    for (struct frame *frame = thread->context.shadow_top; frame + 1 < thread->shadow_base; frame++)
        frame->stack_pointer += distance;
    stacks_have_moved = true;
}

/* Go copies a stack that has become too small, and goes on in the copy. */
static bool follow_move(struct thread *thread, const struct place *target) {
    const struct frame *call = find_copied_call(thread, target, thread->context.shadow_top, depth_of(thread));
    if (!call)
        return false;
    /* A preempted goroutine may have too few return addresses to tell it from one that another thread has just left. */
    if (resume_from_other_thread(thread, target))
        return true;
    uintptr_t distance = distance_moved(thread, call);
    /* It may be another coroutine that has made the same calls. */
    keep_frames(thread);
    shadow_stack_close_through(thread, call);
    parking_claim(thread, thread->stack_origin + distance);
    move_frames(thread, distance);
    return true;
}

static bool resume_copy(struct thread *thread, const struct place *target, const struct frame *frames, size_t depth,
                        uintptr_t origin) {
    const struct frame *call = find_copied_call(thread, target, frames, depth);
    if (!call || is_own(thread, origin) || !shadow_stack_has_room(thread, depth))
        return false;
    uintptr_t distance = distance_moved(thread, call);
    take_up(thread, call + 1, (size_t)(frames + depth - (call + 1)), origin + distance);
    move_frames(thread, distance);
    return true;
}

/* Go's collector shrinks stacks while they wait. Any stack with the same calls will do as the pattern. */
static bool resume_moved(struct thread *thread, const struct place *target) {
    if (target->is_entry || !map_get(&resuming_functions, target->function))
        return false;
    struct parked_stack *stack;
    for (uint32_t number = 0; (stack = parking_at(number)); number++)
        if (resume_copy(thread, target, stack->frames, stack->depth, stack->origin))
            return true;
    for (struct thread *other = threads_first(); other; other = other->next) {
        const struct frame *top = top_of(other);
        if (other != thread &&
            resume_copy(thread, target, top, (size_t)(other->shadow_base - top), other->stack_origin))
            return true;
    }
    return false;
}

/* As longjmp and exceptions do. */
static bool only_abandons_frames(struct thread *thread, const struct place *target) {
    const struct frame *top = thread->context.shadow_top, *kept = shadow_stack_newest_kept(thread);
    if (is_nearby(stack_pointer_of(thread), top->stack_pointer) ||
        (kept > top && kept[-1].stack_pointer + 8 == stack_pointer_of(thread)))
        return true;
    return !target->is_entry &&
           (edge_of(kept)->function == target->function ||
            (kept->stack_pointer - stack_pointer_of(thread) < PAGE_BYTES && shadow_stack_is_open(thread, target)));
}

/* Then there is no need to look at every other thread. */
static bool is_near_kept_frame(const struct thread *thread) {
    return is_nearby(shadow_stack_newest_kept(thread)->stack_pointer, stack_pointer_of(thread));
}

static void begin_stack(struct thread *thread, struct code_id site, const struct place *target) {
    static bool has_warned;
    if (!has_warned && !run_settings.counts_only_calls && !target->is_entry &&
        map_get(&resuming_functions, target->function)) {
        has_warned = true;
        channel_tell(ENGINE_WARNING, 0,
                     "a coroutine was resumed on a stack that had moved, so its callers were unknown: self costs and "
                     "calls are exact, but their inclusive costs lack its later work");
    }
    if (target->is_entry)
        shadow_stack_count_start(thread, site, target);
    park(thread);
    shadow_stack_begin(thread);
}

void coroutines_follow(struct thread *thread, struct code_id site, const struct place *target) {
    const struct frame *call =
        find_returning_call(thread->context.shadow_top, depth_of(thread), stack_pointer_of(thread));
    bool is_taken = !parking_claim_holds(thread);
    if (call && !is_taken) {
        shadow_stack_close_through(thread, call);
        return;
    }
    if (!target->region || resume_parked(thread, target) || follow_move(thread, target))
        return;
    bool stays = only_abandons_frames(thread, target);
    if (stays && !is_taken && is_near_kept_frame(thread))
        return;
    if (!resume_inline(thread, target) && !resume_from_other_thread(thread, target) && !resume_moved(thread, target) &&
        !stays)
        begin_stack(thread, site, target);
}
