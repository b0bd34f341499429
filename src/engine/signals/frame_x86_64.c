#include "engine/signals/frame_x86_64.h"

#include "engine/calls/shadow_stack.h"
#include "engine/runtime/lock.h"
#include "engine/signals/signals.h"

#include <string.h>
#include <ucontext.h>

struct signal_frame {
    uintptr_t return_address;
    struct kernel_context context;
    siginfo_t info;
};

enum {
    RED_ZONE = 128,
    VECTOR_LAYOUT_OFFSET = 464,
    XSAVE_HEADER_OFFSET = 512,
    XSAVE_HEADER_SIZE = 64,
    XSAVE_LEGACY_FEATURES = 3,
    XSAVE_PROTECTION_KEYS = 1 << 9,
    /* UC_FP_XSTATE, UC_SIGCONTEXT_SS and UC_STRICT_RESTORE_SS. */
    CONTEXT_FLAGS = 7,
};

/* cs, gs, fs and ss. */
#define USER_SEGMENTS INT64_C(0x002b000000000033)

static const uint8_t positions[REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                  REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                  REG_R12, REG_R13, REG_R14, REG_R15};

void frame_read_registers(struct context *context, const mcontext_t *machine) {
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        context->registers[reg] = (uint64_t)machine->gregs[positions[reg]];
    context->rflags = RFLAGS_INITIAL | (machine->gregs[REG_EFL] & RFLAGS_RESTORED);
}

void frame_learn_vector_layout(struct thread *thread, const mcontext_t *machine) {
    memcpy(&thread->signals.vector_layout, (const char *)machine->fpregs + VECTOR_LAYOUT_OFFSET,
           sizeof thread->signals.vector_layout);
}

static const struct vector_state_layout *vector_layout(struct thread *thread) {
    char byte;
    /* No real signal has come yet, so provoke one: no process can read this address. */
    if (!thread->signals.vector_layout.magic)
        guarded_copy(&byte, (const void *)(UINTPTR_MAX / 2), 1);
    return &thread->signals.vector_layout;
}

static void reset_vector_state(uint64_t features) {
    enum { DEFAULT_MXCSR = 0x1f80 };
    /* xrstor may touch the whole area, even for state that the header says is initial. */
    static _Alignas(64) union {
        struct _libc_fpstate legacy;
        char whole[16384];
    } initial;
    initial.legacy.mxcsr = DEFAULT_MXCSR;
    guarded_xrstor(&initial, features & ~(uint64_t)XSAVE_PROTECTION_KEYS);
}

static bool save_vector_state(char *area, const struct vector_state_layout *layout) {
    static const char empty_header[XSAVE_HEADER_SIZE];
    const uint32_t end_magic = FP_XSTATE_MAGIC2;
    if (guarded_copy(area + XSAVE_HEADER_OFFSET, empty_header, sizeof empty_header) ||
        guarded_xsave(area, layout->features) || guarded_copy(area + layout->size, &end_magic, sizeof end_magic))
        return false;
    memcpy(area + VECTOR_LAYOUT_OFFSET, layout, sizeof *layout);
    /* So that a handler's edits to the x87 and SSE registers count, even if those were in their initial state. */
    area[XSAVE_HEADER_OFFSET] |= XSAVE_LEGACY_FEATURES;
    return true;
}

static bool restore_vector_state(struct thread *thread, const char *area) {
    uint64_t features = vector_layout(thread)->features;
    struct vector_state_layout layout = {0};
    if (area && guarded_copy(&layout, area + VECTOR_LAYOUT_OFFSET, sizeof layout))
        return false;
    if (layout.magic != FP_XSTATE_MAGIC1 || (features & ~layout.features))
        reset_vector_state(features);
    if (layout.magic == FP_XSTATE_MAGIC1)
        return !guarded_xrstor(area, features & layout.features);
    return !area || !guarded_fxrstor(area);
}

static mcontext_t machine_context(const struct thread *thread, const struct arrival *arrival, uint64_t mask) {
    mcontext_t machine = {.gregs = {
                              [REG_RIP] = (greg_t)thread->pc,
                              [REG_EFL] = (greg_t)thread->context.rflags,
                              [REG_CSGSFS] = USER_SEGMENTS,
                              [REG_ERR] = (greg_t)arrival->error_code,
                              [REG_TRAPNO] = (greg_t)arrival->trap_number,
                              [REG_OLDMASK] = (greg_t)mask,
                              [REG_CR2] = (greg_t)arrival->fault_address,
                          }};
    for (int reg = 0; reg < REGISTER_COUNT; reg++)
        machine.gregs[positions[reg]] = (greg_t)thread->context.registers[reg];
    return machine;
}

bool frame_push(struct thread *thread, const struct arrival *arrival, uint64_t mask) {
    uint64_t *registers = thread->context.registers;
    const struct vector_state_layout *layout = vector_layout(thread);
    stack_t *alternate = &thread->signals.alternate_stack;
    int alternate_state = signals_describe_alternate_stack(thread).ss_flags & (SS_DISABLE | SS_ONSTACK);
    bool switches = (arrival->action.flags & SA_ONSTACK) && !alternate_state;
    uintptr_t top = switches ? (uintptr_t)alternate->ss_sp + alternate->ss_size : registers[RSP] - RED_ZONE;
    uintptr_t vectors = (top - layout->extended_size) & -(uintptr_t)64;
    struct signal_frame *address = (void *)(((vectors - sizeof *address) & -(uintptr_t)16) - 8);
    if ((switches || alternate_state == SS_ONSTACK) && !signals_is_on_alternate_stack(thread, (uintptr_t)address))
        return false;

    struct signal_frame frame = {
        .return_address = arrival->action.restorer,
        .context = {CONTEXT_FLAGS, 0, *alternate, machine_context(thread, arrival, mask), mask},
        .info = arrival->info,
    };
    frame.context.machine.fpregs = (fpregset_t)vectors;
    if (!(arrival->action.flags & KERNEL_SA_RESTORER) || guarded_copy(address, &frame, sizeof frame) ||
        !save_vector_state((char *)vectors, layout))
        return false;

    reset_vector_state(layout->features);
    if (alternate->ss_flags & KERNEL_SS_AUTODISARM)
        *alternate = (stack_t){.ss_flags = SS_DISABLE};
    registers[RDI] = (uint64_t)arrival->info.si_signo;
    registers[RSI] = (uintptr_t)&address->info;
    registers[RDX] = (uintptr_t)&address->context;
    registers[RAX] = 0;
    registers[RSP] = (uintptr_t)address;
    thread->context.rflags &= ~(uint64_t)RFLAGS_DIRECTION;
    thread->pc = arrival->action.handler;
    thread->context.resume = 0;
    return true;
}

long signals_sigreturn(struct thread *thread, const uint64_t arguments[6]) {
    (void)arguments;
    uintptr_t frame = thread->context.registers[RSP] - offsetof(struct signal_frame, context);
    struct kernel_context saved;
    if (guarded_copy(&saved, (const void *)thread->context.registers[RSP], sizeof saved)) {
        signals_raise_bad_frame(thread);
        return 0;
    }
    if (signals_sigprocmask(thread, (uint64_t[6]){SIG_SETMASK, (uintptr_t)&saved.mask, 0, sizeof saved.mask}))
        return SYSCALL_POSTPONED;

    frame_read_registers(&thread->context, &saved.machine);
    thread->pc = (uintptr_t)saved.machine.gregs[REG_RIP];
    thread->context.resume = 0;
    signals_set_alternate_stack(thread, saved.alternate_stack);
    if (!restore_vector_state(thread, (const char *)saved.machine.fpregs))
        signals_raise_bad_frame(thread);

    engine_lock();
    shadow_stack_leave_handler(thread, frame);
    engine_unlock();
    return (long)thread->context.registers[RAX];
}
