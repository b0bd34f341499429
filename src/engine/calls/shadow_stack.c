#include "engine/calls/shadow_stack.h"

#include "engine/cache/code.h"
#include "engine/calls/contexts.h"
#include "engine/calls/coroutines.h"
#include "engine/calls/parking.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/signals/signals.h"
#include "engine/switches.h"

#include <string.h>
#include <sys/mman.h>

static const struct edge *top_edge(const struct thread *thread) {
    return edge_of_continuation(thread->context.shadow_top->continuation);
}

/* A function's open activations, counted downward from zero in 32 bits, as translated code does. */
static int32_t *activations(struct thread *thread, uint32_t function) {
    return (int32_t *)&thread_counters(thread)[function];
}

static void book_totals(struct thread *thread, uint32_t cost, int sign) {
    for (uint32_t events = run_settings.events | 1 << ENGINE_IR; events; events &= events - 1)
        thread_counters(thread)[cost++] += sign * *thread_total(thread, (enum engine_event)__builtin_ctz(events));
}

static void open_edge(struct thread *thread, const struct edge *edge) {
    for (const struct account *account = edge->accounts; account < edge->accounts + EDGE_ACCOUNTS; account++)
        if (account->cost && (*activations(thread, account->activations))-- == 0)
            book_totals(thread, account->cost, -1);
}

static void push(struct thread *thread, const struct edge *edge, uintptr_t stack_pointer) {
    *--thread->context.shadow_top = (struct frame){stack_pointer, (uintptr_t)code_address(edge->continuation)};
    open_edge(thread, edge);
}

static const struct edge *pop(struct thread *thread) {
    const struct edge *edge = top_edge(thread);
    for (const struct account *account = edge->accounts; account < edge->accounts + EDGE_ACCOUNTS; account++)
        if (account->cost && ++*activations(thread, account->activations) == 0)
            book_totals(thread, account->cost, 1);
    thread->context.shadow_top++;
    return edge;
}

static run_mode mode_of_callee(struct thread *thread, struct code_id site, const struct place *target) {
    uint32_t context = context_of_callee(site, target, (uint32_t) - *activations(thread, target->function));
    return context * MODE_COUNT | (target->roles & ENGINE_RANGE_CHOSEN ? MODE_IN_CHOSEN : 0);
}

void shadow_stack_begin(struct thread *thread) {
    struct place place = place_at(thread->pc);
    parking_claim(thread, thread->context.registers[RSP]);
    push(thread, edge_for_engine(EDGE_ROOT, place.id, &place, mode_of_callee(thread, place.id, &place)), UINTPTR_MAX);
}

bool shadow_stack_has_room(const struct thread *thread, size_t depth) {
    return depth <= (size_t)(thread->shadow_base - (struct frame *)(thread->memory + SHADOW_STACK_GUARD_SIZE)) / 2;
}

void shadow_stack_load(struct thread *thread, const struct frame *frames, size_t depth) {
    thread->context.shadow_top = thread->shadow_base - depth;
    memcpy(thread->context.shadow_top, frames, depth * sizeof *frames);
    shadow_stack_reopen(thread);
}

bool shadow_stack_copy(struct thread *child, const struct thread *parent) {
    size_t depth = (size_t)(parent->shadow_base - parent->context.shadow_top);
    if (!shadow_stack_has_room(child, depth))
        return false;
    child->switches = parent->switches;
    child->resumes_followed = parent->resumes_followed;
    child->stack_origin = parent->stack_origin;
    child->stack_claim = parent->stack_claim;
    shadow_stack_load(child, parent->context.shadow_top, depth);
    return true;
}

void shadow_stack_reopen(struct thread *thread) {
    for (const struct frame *frame = thread->shadow_base; frame-- > thread->context.shadow_top;)
        open_edge(thread, edge_of_continuation(frame->continuation));
}

void shadow_stack_close_through(struct thread *thread, const struct frame *last) {
    while (thread->context.shadow_top <= last) {
        const struct edge *edge = pop(thread);
        if (edge->dumps_after && !*activations(thread, edge->function))
            switches_cut_at(thread, ENGINE_DUMP, "--dump-after=", edge->target);
    }
}

void shadow_stack_close_all(struct thread *thread) {
    while (thread->context.shadow_top < thread->shadow_base)
        pop(thread);
}

bool shadow_stack_is_open(struct thread *thread, const struct place *function) {
    /* With no activations counted, frames serve only returns, and no function needs one of its own. */
    return run_settings.counts_only_calls || *activations(thread, function->function) != 0;
}

run_mode shadow_stack_mode(const struct thread *thread) {
    return top_edge(thread)->callee_mode & ~(run_mode)MODE_SWITCHES;
}

/* Only the top frame needs a detour: its return comes here again, for the next. */
void shadow_stack_follow_switches(struct thread *thread) {
    const struct edge *edge = top_edge(thread);
    if (!edge->always_leaves && (edge->callee_mode & MODE_SWITCHES) != thread->switches)
        thread->context.shadow_top->continuation = (uintptr_t)code_address(edge_detour(edge)->continuation);
}

/* Addresses on the alternate signal stack say nothing about those on the ordinary one. */
static bool is_abandoned(const struct thread *thread, const struct frame *frame, uintptr_t stack_pointer) {
    bool was_alternate = signals_is_on_alternate_stack(thread, frame->stack_pointer);
    if (was_alternate != signals_is_on_alternate_stack(thread, stack_pointer))
        return was_alternate;
    return frame->stack_pointer < stack_pointer;
}

const struct frame *shadow_stack_newest_kept(const struct thread *thread) {
    const struct frame *frame = thread->context.shadow_top;
    while (frame + 1 < thread->shadow_base && is_abandoned(thread, frame, thread->context.registers[RSP]))
        frame++;
    return frame;
}

/* A call is counted if its caller or its callee is. */
static const struct edge *count_edge(struct thread *thread, enum edge_kind kind, struct code_id site,
                                     const struct place *target, int calls) {
    run_mode mode = shadow_stack_mode(thread);
    site.context = mode_context(mode);
    if ((target->roles & ENGINE_RANGE_DUMP_BEFORE) && !shadow_stack_is_open(thread, target))
        switches_cut_at(thread, ENGINE_DUMP, "--dump-before=", target->id);
    if ((target->roles & ENGINE_RANGE_ZERO_BEFORE) && !shadow_stack_is_open(thread, target))
        switches_cut_at(thread, ENGINE_ZERO, "", target->id);
    const struct edge *edge =
        edge_for_engine(kind, site, target, (mode & MODE_IN_CHOSEN) | mode_of_callee(thread, site, target));
    if (run_settings.counts_only_calls || mode_counts(thread_mode(thread)) ||
        mode_counts(thread->switches | edge->callee_mode))
        thread_counters(thread)[edge->count] += calls;
    return edge;
}

void shadow_stack_uncount(struct thread *thread, const struct edge *edge) {
    count_edge(thread, EDGE_CALL, edge->site, &(struct place){.id = edge->target, .function = edge->function}, -1);
}

void shadow_stack_count_start(struct thread *thread, struct code_id site, const struct place *target) {
    site.context = mode_context(shadow_stack_mode(thread));
    if (run_settings.counts_only_calls || mode_counts(thread_mode(thread)))
        thread_counters(thread)[edge_for_engine(EDGE_SELF_CALL, site, target, 0)->count]++;
}

/* A function's context comes with its frame, which must therefore be on top. So a jump either goes back to a frame that
 * only jumps have led from, which is returned, or needs a new one. */
static const struct frame *find_jumped_from(const struct thread *thread, const struct place *target) {
    for (const struct frame *frame = thread->context.shadow_top;; frame++) {
        const struct edge *edge = edge_of_continuation(frame->continuation);
        if (edge->function == target->function)
            return frame;
        if (edge->kind != EDGE_CALL)
            return NULL;
    }
}

static void enter(struct thread *thread, struct code_id site, const struct place *target, bool is_call) {
    const struct frame *earlier = run_settings.has_contexts ? find_jumped_from(thread, target) : NULL;
    bool is_open = run_settings.has_contexts ? earlier != NULL : shadow_stack_is_open(thread, target);
    if (!is_open)
        push(thread, count_edge(thread, EDGE_CALL, site, target, is_call), thread->context.registers[RSP]);
    else if (is_call)
        count_edge(thread, EDGE_CALL, site, target, 1);
    if (earlier)
        shadow_stack_close_through(thread, earlier - 1);
}

void shadow_stack_call(struct thread *thread, struct code_id site, bool has_return_address) {
    struct place target = place_at(thread->pc);
    if (has_return_address)
        push(thread, count_edge(thread, EDGE_WATCHED_CALL, site, &target, 1), thread->context.registers[RSP]);
    else
        enter(thread, site, &target, target.is_entry || !shadow_stack_is_open(thread, &target));
}

void shadow_stack_land(struct thread *thread, const struct code_id *site) {
    const struct frame *kept = shadow_stack_newest_kept(thread);
    if (kept != thread->context.shadow_top)
        site = NULL;
    shadow_stack_close_through(thread, kept - 1);
    shadow_stack_follow_switches(thread);
    struct place target = place_at(thread->pc);
    const struct edge *top = top_edge(thread);
    /* Coming back into the middle of a function is not a call, even if its frame has been lost. */
    enter(thread, site ? *site : top->target, &target, target.is_entry && target.function != top->function);
}

void shadow_stack_jump(struct thread *thread, const struct code_id *site) {
    const struct frame *top = thread->context.shadow_top;
    struct place target = place_at(thread->pc);
    coroutines_follow(thread, site ? *site : top_edge(thread)->target, &target);
    shadow_stack_land(thread, top == thread->context.shadow_top ? site : NULL);
}

void shadow_stack_return(struct thread *thread) {
    const struct frame *frame = --thread->context.shadow_top;
    const struct edge *edge = top_edge(thread);
    if (edge->kind == EDGE_SIGNAL && frame->stack_pointer + 8 == thread->context.registers[RSP]) {
        /* The handler stays open until the restorer has made its system call. */
        struct place restorer = place_at(thread->pc);
        enter(thread, edge->target, &restorer, true);
    } else {
        shadow_stack_jump(thread, NULL);
    }
}

void shadow_stack_enter_handler(struct thread *thread, uintptr_t interrupted_pc) {
    struct place site = place_at(interrupted_pc), handler = place_at(thread->pc);
    /* After a call that ends its function, the next instruction can be in one that has not been entered. */
    bool is_entered =
        run_settings.has_contexts ? site.function == top_edge(thread)->function : shadow_stack_is_open(thread, &site);
    struct code_id caller = is_entered ? site.id : top_edge(thread)->target;
    push(thread, count_edge(thread, EDGE_SIGNAL, caller, &handler, 1), thread->context.registers[RSP]);
}

static void close_handler(struct thread *thread, uintptr_t signal_frame) {
    /* Only the restorer's frames, at the handler's stack pointer or just above, can lie over the handler's. */
    for (const struct frame *frame = thread->context.shadow_top;
         frame < thread->shadow_base && frame->stack_pointer - signal_frame <= 8; frame++)
        if (edge_of_continuation(frame->continuation)->kind == EDGE_SIGNAL) {
            shadow_stack_close_through(thread, frame);
            return;
        }
}

/* A function may borrow a stack at a higher address, as Go's do to read the clock. Its callers only look abandoned. */
static bool has_borrowed_stack(const struct thread *thread) {
    uint32_t function = top_edge(thread)->function;
    return edge_of_continuation(shadow_stack_newest_kept(thread)->continuation)->function != function &&
           place_at(thread->pc).function == function;
}

void shadow_stack_leave_handler(struct thread *thread, uintptr_t signal_frame) {
    close_handler(thread, signal_frame);
    if (has_borrowed_stack(thread))
        shadow_stack_follow_switches(thread);
    else
        shadow_stack_land(thread, NULL);
}

uint32_t shadow_stack_leave_resolver(struct thread *thread) {
    const struct edge *edge = top_edge(thread);
    if (edge->kind != EDGE_LAZY_BINDING)
        return 0;
    pop(thread);
    shadow_stack_follow_switches(thread);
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
    shadow_stack_close_through(thread, thread->shadow_base - 2);
    LINUX(SYS_mprotect, thread->memory, SHADOW_STACK_GUARD_SIZE, PROT_NONE);
    thread->is_shadow_stack_full = false;
    shadow_stack_land(thread, NULL);
}
