/* The real signal handler. It may interrupt anything, so it takes no lock. */
#include "engine/cache/blocks.h"
#include "engine/cache/code.h"
#include "engine/calls/shadow_stack.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/emulate/emulate_x86_64.h"
#include "engine/loader/library.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/signals/arrivals.h"
#include "engine/signals/frame_x86_64.h"
#include "engine/signals/signals.h"

#include <fcntl.h>
#include <ucontext.h>

static bool is_between(uintptr_t pc, const char *start, const char *end) {
    return pc >= (uintptr_t)start && pc < (uintptr_t)end;
}

static void interrupt(struct thread *thread) {
    thread->context.interrupted = true;
    if (!thread->in_engine)
        counters_arm_trap(thread);
}

static void note_arrival(struct thread *thread, struct kernel_context *context, const siginfo_t *info, bool is_fault) {
    const greg_t *registers = context->machine.gregs;
    arrivals_add(thread, &context->mask,
                 (struct arrival){.info = *info,
                                  .is_fault = is_fault,
                                  .error_code = (uint64_t)registers[REG_ERR],
                                  .trap_number = (uint64_t)registers[REG_TRAPNO],
                                  .fault_address = (uint64_t)registers[REG_CR2]});
}

static void handle_asynchronous(struct thread *thread, struct kernel_context *context, const siginfo_t *info) {
    struct thread_signals *signals = &thread->signals;
    if (info->si_signo == SIGSEGV && signals->is_segv_blocked) {
        signals->held_segv = *info;
        signals->has_held_segv = true;
        return;
    }
    note_arrival(thread, context, info, false);
    interrupt(thread);
    greg_t *pc = &context->machine.gregs[REG_RIP];
    if (is_between((uintptr_t)*pc, program_syscall_window, program_syscall_done))
        *pc = (greg_t)program_syscall_postpone;
}

/* Returns the note of the instruction whose translation holds the offset, or NULL if none does. */
static const struct note *locate(const struct block *block, uint32_t offset, uint32_t *index, uintptr_t *address) {
    const struct note *notes = block_notes(block);
    uint32_t end = block->body_start;
    *address = block->address;
    for (*index = 0; *index < block->instruction_count; ++*index) {
        end += notes[*index].translated_size;
        if (offset < end)
            return &notes[*index];
        *address += notes[*index].length;
    }
    return NULL;
}

/* Takes the program's registers from the interrupted translation, and makes the handler return to the dispatcher. */
static void stop_thread(struct thread *thread, mcontext_t *machine, const struct note *note) {
    struct context *context = &thread->context;
    uint64_t r10 = context->registers[R10], r11 = context->registers[R11];
    frame_read_registers(context, machine);
    if (note->is_repeated)
        thread->stop.repetitions = context->registers[R10] - context->registers[RCX];
    if (!note->is_total_displaced)
        context->total = (int64_t)context->registers[R11];
    if (note->borrowed)
        context->registers[note->borrowed] = context->spill;
    context->registers[R10] = r10;
    context->registers[R11] = r11;
    context->exit = EXIT_STOPPED;
    thread->in_engine = true;
    machine->gregs[REG_RIP] = (greg_t)run_from_context;
    machine->gregs[REG_RSP] = (greg_t)context->engine_stack;
}

/* A second fault here would be fatal at once, so the kernel does the reading. */
static _Noreturn void fail_inside(const struct thread *thread, const siginfo_t *info, uintptr_t pc) {
    uint8_t code[16];
    char bytes[3 * sizeof code + 1];
    long memory = LINUX(SYS_open, "/proc/self/mem", O_RDONLY | O_CLOEXEC);
    long count = LINUX(SYS_pread64, memory, code, sizeof code, pc);
    format_bytes(bytes, sizeof bytes, code, count < 0 ? 0 : (size_t)count);
    engine_fail(0, "internal error: signal %d touching 0x%lx, near the program's 0x%lx, at engine+0x%lx:%s",
                info->si_signo, (uintptr_t)info->si_addr, thread->pc, pc - (uintptr_t)engine_header, bytes);
}

static void handle_fault_in_cache(struct thread *thread, struct kernel_context *context, siginfo_t *info) {
    /* A breakpoint is reported after its instruction has run. */
    bool is_complete = info->si_signo == SIGTRAP;
    uintptr_t pc = (uintptr_t)context->machine.gregs[REG_RIP] - is_complete, address;
    struct stop *stop = &thread->stop;
    *stop = (struct stop){.block = block_search(pc)};
    const struct block *block = block_at(stop->block);
    uint32_t offset = code_offset((const void *)pc) - block->code;
    const struct note *note = locate(block, offset, &stop->instructions_done, &address);
    if (!note) {
        channel_tell(ENGINE_WARNING, 0,
                     "signal %d struck between two of the program's instructions, as a stack overflow in a first call "
                     "through the PLT does, and no handler could be run",
                     info->si_signo);
        signals_die(info->si_signo);
    }

    bool is_trap = counters_is_trap(thread, info->si_addr), is_doorbell = offset < block->body_start && !info->si_addr;
    bool is_ours = info->si_signo == SIGSEGV && (is_trap || is_doorbell || (block->is_discarded && !offset));
    /* Another thread may have armed the trap just as this one disarmed it. */
    thread->is_trap_armed |= is_ours && is_trap;
    thread->context.interrupted = true;
    stop->is_counted = offset >= block->counter_end;
    stop->instructions_done += is_complete;
    if (!is_ours) {
        if ((uintptr_t)info->si_addr == pc + is_complete)
            info->si_addr = (void *)(address + (is_complete ? note->length : 0));
        note_arrival(thread, context, info, true);
    }
    stop_thread(thread, &context->machine, is_ours ? &(struct note){0} : note);
}

void signals_arrive(int number, siginfo_t *info, void *kernel_context) {
    struct thread *thread = current_thread();
    struct kernel_context *context = kernel_context;
    uintptr_t pc = (uintptr_t)context->machine.gregs[REG_RIP];
    frame_learn_vector_layout(thread, &context->machine);

    /* A program may send itself a signal that claims to be a fault, which then arrives as the system call returns. */
    if (!(SIGNAL_BIT(number) & FAULT_SIGNALS) || info->si_code <= 0 || pc == (uintptr_t)program_syscall_done)
        handle_asynchronous(thread, context, info);
    else if (is_between(pc, guarded_start, guarded_fault) || is_vsyscall(pc))
        context->machine.gregs[REG_RIP] = (greg_t)guarded_fault;
    else if (number == SIGSEGV && shadow_stack_absorb_overflow(thread, info->si_addr))
        interrupt(thread);
    else if (code_contains(pc))
        handle_fault_in_cache(thread, context, info);
    else
        fail_inside(thread, info, pc);
}
