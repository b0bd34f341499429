#include "engine/dispatch.h"

#include "engine/cache/lookup.h"
#include "engine/cache/versions.h"
#include "engine/calls/shadow_stack.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/emulate/emulate_x86_64.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/format.h"
#include "engine/runtime/lock.h"
#include "engine/signals/signals.h"
#include "engine/simulate/irregular.h"
#include "engine/switches.h"
#include "engine/syscalls/syscalls.h"
#include "engine/translate/decode_x86_64.h"
#include "engine/translate/fragment.h"
#include "engine/translate/sequences_x86_64.h"
#include "engine/translate/transfer.h"

/* The code may be NULL, to be found later. */
static void resume_at_boundary(struct thread *thread, uintptr_t pc, const uint8_t *code) {
    thread->pc = pc;
    thread->at_boundary = true;
    thread->context.resume = (uintptr_t)code;
}

static void resume_inside_transfer(struct thread *thread, const uint8_t *code) {
    thread->at_boundary = false;
    thread->context.resume = (uintptr_t)code;
}

static void link_to(struct thread *thread, const struct exit *exit, const uint8_t *code, size_t already_done) {
    if (code)
        exit_link(exit, code);
    resume_at_boundary(thread, exit->target, code ? code + already_done : NULL);
}

static void follow_changed_code(struct thread *thread, const struct exit *exit) {
    const uint8_t *code = fragment_replace(exit->target, (uint32_t)exit->site, exit->mode);
    versions_note_link(exit);
    link_to(thread, exit, code, 0);
}

static void take_back_jump(struct thread *thread, uintptr_t start, uintptr_t end) {
    static struct map counters_by_block;
    if (!region_at(start))
        return;
    if (!map_get(&counters_by_block, thread->stop.block)) {
        struct instruction jump = decode(start, end);
        uint32_t counter = counter_for_other();
        counters_log_jump(counter, jump.shape.kind == INSTRUCTION_JUMP ? 0 : counter_for_other(),
                          thread_code_at(thread, start), place_at(instruction_target(&jump)).id.address);
        map_set(&counters_by_block, thread->stop.block, counter);
    }
    thread_counters(thread)[map_get(&counters_by_block, thread->stop.block)]--;
}

/* A block is counted whole, at one point inside it. A thread that stops elsewhere is owed instructions, or owes them.
 */
static void settle_stop(struct thread *thread) {
    const struct stop *stop = &thread->stop;
    const struct block *block = block_at(stop->block);
    const struct note *notes = block_notes(block);
    uintptr_t address = block->address, pc = address;
    for (unsigned index = 0; index < block->instruction_count; index++) {
        bool is_done = index < stop->instructions_done;
        int64_t correction = is_done - stop->is_counted;
        if (index == stop->instructions_done && stop->repetitions) {
            correction += (int64_t)stop->repetitions;
            irregular_simulate_cut(thread, address, stop->repetitions);
        }
        if (correction)
            counters_adjust(thread, (struct code_id){block->id.object, block->id.address + address - block->address, 0},
                            notes[index].traits, correction);
        address += notes[index].length;
        pc = is_done ? address : pc;
    }
    if (stop->is_counted && block->call_edge && mode_counts(block->mode))
        shadow_stack_uncount(thread, edge_at(block->call_edge));
    if (stop->is_counted && block->counts_jump)
        take_back_jump(thread, address - notes[block->instruction_count - 1].length, address);
    resume_at_boundary(thread, pc, NULL);
}

static void follow_odd_return(struct thread *thread) {
    struct context *context = &thread->context;
    uint64_t status =
        (context->saved_flags >> 8 & RFLAGS_LOW_STATUS) | (context->saved_flags & 1 ? RFLAGS_OVERFLOW : 0);
    context->rflags = (context->rflags & ~(uint64_t)(RFLAGS_LOW_STATUS | RFLAGS_OVERFLOW)) | status;
    resume_at_boundary(thread, ((const uintptr_t *)context->registers[RSP])[-1], NULL);
    shadow_stack_return(thread);
}

static void unwind(struct thread *thread, uintptr_t site, uintptr_t target) {
    struct code_id from = place_at(site).id;
    resume_at_boundary(thread, target, NULL);
    shadow_stack_jump(thread, &from);
}

/* The resolver's last jump is its return, and the waiting site's real call. */
static void finish_lazy_binding(struct thread *thread, const struct exit *exit) {
    uint32_t site = shadow_stack_leave_resolver(thread);
    if (site) {
        resume_inside_transfer(thread, code_address(lookup_site(site)->lookup));
        thread->context.interrupted |= lookup_site(site)->mode != thread_mode(thread);
    } else {
        thread->context.registers[RCX] = thread->context.spill;
        unwind(thread, exit->site, thread->context.scratch);
    }
}

static void meet_untranslatable(struct thread *thread, uintptr_t address) {
    static bool has_warned;
    resume_at_boundary(thread, address, NULL);
    const struct region *region = region_at(address);
    if (!region)
        return;
    enum instruction_kind kind = decode(address, region->end).shape.kind;
    if (kind == INSTRUCTION_CUT && !region_at(region->end)) {
        signals_raise_fetch_fault(thread, region->end);
        return;
    }
    if (kind < INSTRUCTION_UNSUPPORTED)
        return;

    char bytes[3 * LONGEST_INSTRUCTION + 1];
    format_bytes(bytes, sizeof bytes, (const uint8_t *)address, region->end - address);
    if (kind == INSTRUCTION_UNSUPPORTED)
        engine_fail(0, "the program has an instruction that cannot be translated, at 0x%lx:%s", address, bytes);
    if (!has_warned)
        channel_tell(ENGINE_WARNING, 0,
                     "an instruction is invalid or unknown to the decoder, and raised SIGILL, at 0x%lx:%s", address,
                     bytes);
    has_warned = true;
    signals_raise_illegal_instruction(thread);
}

static void follow_exit(struct thread *thread, const struct exit *exit) {
    struct context *context = &thread->context;
    switch (exit->kind) {
    case EXIT_STOPPED:
        settle_stop(thread);
        break;
    case EXIT_LOOKUP_MISS:
        resume_inside_transfer(thread, transfer_landing((uintptr_t *)(context->registers[RCX] * 8), context->scratch));
        break;
    case EXIT_ODD_RETURN:
        follow_odd_return(thread);
        break;
    case EXIT_JUMP:
        link_to(thread, exit, fragment_for(exit->target, DOOR_BODY, exit->mode), 0);
        break;
    case EXIT_CALL:
        link_to(thread, exit, fragment_for(exit->target, DOOR_FRAME, exit->mode), FRAME_ENTRY_SIZE);
        break;
    case EXIT_CODE_CHANGED:
        follow_changed_code(thread, exit);
        break;
    case EXIT_TAIL_JUMP:
        resume_inside_transfer(thread, transfer_tail_jump(exit->site, exit->target, exit->mode));
        exit_link(exit, (const uint8_t *)context->resume);
        break;
    case EXIT_WATCHED_CALL:
    case EXIT_WATCHED_JUMP:
        resume_at_boundary(thread, exit->target, NULL);
        shadow_stack_call(thread, place_at(exit->site).id, exit->kind == EXIT_WATCHED_CALL);
        break;
    case EXIT_UNWIND:
        unwind(thread, exit->site, exit->target);
        break;
    case EXIT_SYMBOL_BOUND:
        finish_lazy_binding(thread, exit);
        break;
    case EXIT_EMULATE:
        resume_at_boundary(thread, exit->target, exit_fallthrough(exit));
        emulate_instruction(thread, exit->site);
        break;
    case EXIT_UNTRANSLATABLE:
        meet_untranslatable(thread, exit->target);
        break;
    default:
        resume_at_boundary(thread, thread->pc, NULL);
    }
}

static void attend_to_interruption(struct thread *thread) {
    __atomic_store_n(&thread->context.interrupted, false, __ATOMIC_SEQ_CST);
    counters_disarm_trap(thread);
    switches_update(thread);
    /* The code that was to run next may be for another mode. */
    thread->context.resume = 0;
    if (thread->is_shadow_stack_full) {
        engine_lock();
        shadow_stack_collapse(thread);
        engine_unlock();
    }
    signals_deliver(thread);
}

static void find_code(struct thread *thread) {
    engine_lock();
    while (emulate_vsyscall(thread))
        shadow_stack_land(thread, NULL);
    shadow_stack_follow_switches(thread);
    thread->context.resume = (uintptr_t)fragment_for(thread->pc, DOOR_BODY, thread_mode(thread));
    engine_unlock();
    if (!thread->context.resume)
        signals_raise_fetch_fault(thread, thread->pc);
}

/* A signal that arrives after in_engine is cleared arms the trap itself. One that came before is seen here. */
static bool try_to_leave(struct thread *thread) {
    thread->in_engine = false;
    if (!thread->context.interrupted)
        return true;
    if (!thread->at_boundary) {
        counters_arm_trap(thread);
        return true;
    }
    thread->in_engine = true;
    return false;
}

void dispatch(void) {
    struct thread *thread = current_thread();
    thread->in_engine = true;
    const struct exit *exit = exit_at(thread->context.exit);
    if (exit->kind == EXIT_SYSCALL) {
        resume_at_boundary(thread, exit->target, exit_fallthrough(exit));
        syscalls_perform(thread, exit->site);
    } else if (exit->kind == EXIT_SIMULATE) {
        resume_inside_transfer(thread, exit_fallthrough(exit));
        irregular_simulate(thread, (uint32_t)exit->site);
    } else if (exit->kind == EXIT_REQUEST) {
        resume_at_boundary(thread, exit->target, exit_fallthrough(exit));
        switches_serve_request(thread);
    } else {
        engine_lock();
        follow_exit(thread, exit);
        engine_unlock();
    }
    do {
        if (thread->context.interrupted && thread->at_boundary)
            attend_to_interruption(thread);
        if (!thread->context.resume)
            find_code(thread);
    } while (!try_to_leave(thread));
}
