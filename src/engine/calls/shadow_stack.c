#include "engine/calls/shadow_stack.h"

#include "engine/cache/code.h"
#include "engine/channel.h"
#include "engine/runtime/linux.h"
#include "engine/signals/signals.h"

#include <string.h>
#include <sys/mman.h>

static const struct edge *top_edge(const struct thread *thread) {
    return edge_of_continuation(thread->context.shadow_top->continuation);
}

/* A function's open activations, counted downward from zero in 32 bits, as translated code does. */
static int32_t *activations(struct thread *thread, uint32_t function) {
    return (int32_t *)&thread_counters(thread)[function];
}

static void open_edge(struct thread *thread, const struct edge *edge) {
    if (edge->kind != EDGE_SELF_CALL && (*activations(thread, edge->function))-- == 0)
        thread_counters(thread)[edge->cost] -= thread->context.total;
}

static void push(struct thread *thread, const struct edge *edge, uintptr_t stack_pointer) {
    *--thread->context.shadow_top = (struct frame){stack_pointer, (uintptr_t)code_address(edge->continuation)};
    open_edge(thread, edge);
}

static void pop(struct thread *thread) {
    const struct edge *edge = top_edge(thread);
    if (edge->kind != EDGE_SELF_CALL && ++*activations(thread, edge->function) == 0)
        thread_counters(thread)[edge->cost] += thread->context.total;
    thread->context.shadow_top++;
}

static bool has_only_root(const struct thread *thread) {
    return thread->context.shadow_top + 1 == thread->shadow_base;
}

void shadow_stack_begin(struct thread *thread) {
    struct place place = place_at(thread->pc);
    push(thread, edge_for_engine(EDGE_ROOT, place.id, place.id, place.function), UINTPTR_MAX);
}

bool shadow_stack_copy(struct thread *child, const struct thread *parent) {
    size_t depth = (size_t)(parent->shadow_base - parent->context.shadow_top);
    if (depth > (size_t)(child->shadow_base - (struct frame *)(child->memory + SHADOW_STACK_GUARD_SIZE)) / 2)
        return false;
    child->context.shadow_top = child->shadow_base - depth;
    memcpy(child->context.shadow_top, parent->context.shadow_top, depth * sizeof(struct frame));
    shadow_stack_reopen(child);
    return true;
}

void shadow_stack_reopen(struct thread *thread) {
    for (const struct frame *frame = thread->shadow_base; frame-- > thread->context.shadow_top;)
        open_edge(thread, edge_of_continuation(frame->continuation));
}

void shadow_stack_close_all(struct thread *thread) {
    while (thread->context.shadow_top < thread->shadow_base)
        pop(thread);
}

/* Addresses on the alternate signal stack say nothing about those on the ordinary one. */
static bool is_abandoned(const struct thread *thread, const struct frame *frame, uintptr_t stack_pointer) {
    bool was_alternate = signals_is_on_alternate_stack(thread, frame->stack_pointer);
    if (was_alternate != signals_is_on_alternate_stack(thread, stack_pointer))
        return was_alternate;
    return frame->stack_pointer < stack_pointer;
}

static void enter(struct thread *thread, struct code_id site, const struct place *target, bool is_call) {
    bool is_open = *activations(thread, target->function) != 0;
    if (is_open && !is_call)
        return;
    const struct edge *edge = edge_for_engine(EDGE_CALL, site, target->id, target->function);
    thread_counters(thread)[edge->count] += is_call;
    if (!is_open)
        push(thread, edge, thread->context.registers[RSP]);
}

/* longjmp and exceptions come back to a function that is still open. Only a coroutine resumes one that is not. */
static void warn_of_coroutines(struct thread *thread, const struct place *target, uintptr_t previous_frame) {
    static bool has_warned;
    bool is_near = thread->context.registers[RSP] - previous_frame + PAGE_BYTES < 2 * PAGE_BYTES;
    if (has_warned || is_near || target->is_entry || !target->region || *activations(thread, target->function))
        return;
    has_warned = true;
    channel_tell(ENGINE_WARNING, 0,
                 "the program switches stacks, as coroutines and goroutines do: self costs and calls are exact, but "
                 "an inclusive cost may hold work done on other stacks, or lack work done after a switch");
}

void shadow_stack_land(struct thread *thread, const struct code_id *site) {
    uintptr_t previous_frame = thread->context.shadow_top->stack_pointer;
    while (!has_only_root(thread) && is_abandoned(thread, thread->context.shadow_top, thread->context.registers[RSP])) {
        pop(thread);
        site = NULL;
    }
    struct place target = place_at(thread->pc);
    const struct edge *top = top_edge(thread);
    if (previous_frame != UINTPTR_MAX)
        warn_of_coroutines(thread, &target, previous_frame);
    /* Coming back into the middle of a function is not a call, even if its frame has been lost. */
    enter(thread, site ? *site : top->target, &target, target.is_entry && target.function != top->function);
}

void shadow_stack_return(struct thread *thread) {
    const struct frame *frame = --thread->context.shadow_top;
    const struct edge *edge = top_edge(thread);
    if (edge->kind == EDGE_SIGNAL && frame->stack_pointer + 8 == thread->context.registers[RSP]) {
        /* The handler stays open until the restorer has made its system call. */
        struct place restorer = place_at(thread->pc);
        enter(thread, edge->target, &restorer, true);
    } else {
        shadow_stack_land(thread, NULL);
    }
}

void shadow_stack_enter_handler(struct thread *thread, uintptr_t interrupted_pc) {
    struct place site = place_at(interrupted_pc), handler = place_at(thread->pc);
    /* After a call that ends its function, the next instruction can be in one that has not been entered. */
    struct code_id caller = *activations(thread, site.function) ? site.id : top_edge(thread)->target;
    const struct edge *edge = edge_for_engine(EDGE_SIGNAL, caller, handler.id, handler.function);
    thread_counters(thread)[edge->count]++;
    push(thread, edge, thread->context.registers[RSP]);
}

void shadow_stack_leave_handler(struct thread *thread, uintptr_t signal_frame) {
    /* Only the restorer's frames, at the handler's stack pointer or just above, can lie over the handler's. */
    for (const struct frame *frame = thread->context.shadow_top;
         frame < thread->shadow_base && frame->stack_pointer - signal_frame <= 8; frame++)
        if (edge_of_continuation(frame->continuation)->kind == EDGE_SIGNAL) {
            while (thread->context.shadow_top <= frame)
                pop(thread);
            return;
        }
}

uint32_t shadow_stack_leave_resolver(struct thread *thread) {
    const struct edge *edge = top_edge(thread);
    if (edge->kind != EDGE_LAZY_BINDING)
        return 0;
    pop(thread);
    return edge->bound_site;
}

bool shadow_stack_absorb_overflow(struct thread *thread, const void *fault_address) {
    if (thread->is_shadow_stack_full || (uintptr_t)fault_address - (uintptr_t)thread->memory >= SHADOW_STACK_GUARD_SIZE)
        return false;
    LINUX(SYS_mprotect, thread->memory, SHADOW_STACK_GUARD_SIZE, PROT_READ | PROT_WRITE);
    thread->is_shadow_stack_full = true;
    return true;
}

void shadow_stack_collapse(struct thread *thread) {
    channel_tell(ENGINE_WARNING, 0,
                 "a thread had too many calls open at once, so they were closed early: their inclusive costs are low");
    while (!has_only_root(thread))
        pop(thread);
    LINUX(SYS_mprotect, thread->memory, SHADOW_STACK_GUARD_SIZE, PROT_NONE);
    thread->is_shadow_stack_full = false;
    shadow_stack_land(thread, NULL);
}
