/* The program's dispositions, mask and alternate stack. */
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/signals/signals.h"

enum { MASK_SIZE = sizeof(uint64_t), LEAST_ALTERNATE_STACK = 2048 };

#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

static void set_kernel_mask(int how, uint64_t mask, uint64_t *old) {
    LINUX(SYS_rt_sigprocmask, how, &mask, old, MASK_SIZE);
}

static void set_kernel_action(int number, const struct signal_action *action) {
    LINUX(SYS_rt_sigaction, number, action, NULL, MASK_SIZE);
}

void signals_install(int number, const struct signal_action *action) {
    bool has_handler = action->handler > (uintptr_t)SIG_IGN;
    if (!has_handler && !(SIGNAL_BIT(number) & FAULT_SIGNALS)) {
        set_kernel_action(number, action);
        return;
    }
    uint64_t kept = has_handler ? action->flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT) : SA_RESTART;
    set_kernel_action(number, &(struct signal_action){
                                  .handler = (uintptr_t)enter_signal_handler,
                                  .flags = SA_SIGINFO | SA_ONSTACK | KERNEL_SA_RESTORER | kept,
                                  .restorer = (uintptr_t)return_from_signal,
                                  .mask = UINT64_MAX,
                              });
}

void signals_init(struct process *process) {
    for (int number = 1; number <= SIGNAL_COUNT; number++)
        LINUX(SYS_rt_sigaction, number, NULL, &process->actions[number], MASK_SIZE);
}

void signals_install_fault_handlers(const struct process *process) {
    for (int number = 1; number <= SIGNAL_COUNT; number++)
        if (SIGNAL_BIT(number) & FAULT_SIGNALS)
            signals_install(number, &process->actions[number]);
}

long signals_sigaction(struct thread *thread, const uint64_t arguments[6]) {
    int number = (int)arguments[0];
    const void *given = (const void *)arguments[1];
    struct signal_action action;
    if (arguments[3] != MASK_SIZE)
        return -EINVAL;
    if (given && guarded_copy(&action, given, sizeof action))
        return -EFAULT;
    if (number < 1 || number > SIGNAL_COUNT || (given && (SIGNAL_BIT(number) & UNBLOCKABLE)))
        return -EINVAL;

    engine_lock();
    struct signal_action old = thread->process->actions[number];
    if (given) {
        action.mask &= ~UNBLOCKABLE;
        action.flags &= SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | SA_RESETHAND |
                        KERNEL_SA_RESTORER;
        thread->process->actions[number] = action;
        signals_install(number, &action);
    }
    engine_unlock();
    return arguments[2] ? guarded_copy((void *)arguments[2], &old, sizeof old) : 0;
}

static void set_segv_blocked(struct thread *thread, bool is_blocked) {
    struct thread_signals *signals = &thread->signals;
    signals->is_segv_blocked = is_blocked;
    if (signals->has_held_segv && !is_blocked) {
        signals->has_held_segv = false;
        LINUX(SYS_rt_tgsigqueueinfo, LINUX(SYS_getpid), LINUX(SYS_gettid), SIGSEGV, &signals->held_segv);
    }
}

void signals_set_program_mask(struct thread *thread, uint64_t mask) {
    set_segv_blocked(thread, mask & SIGNAL_BIT(SIGSEGV));
    set_kernel_mask(SIG_SETMASK, mask & ~SIGNAL_BIT(SIGSEGV), NULL);
}

bool signals_block_all(struct thread *thread, uint64_t *program_mask) {
    uint64_t all = UINT64_MAX;
    if (program_syscall(SYS_rt_sigprocmask, (uint64_t[6]){SIG_SETMASK, (uintptr_t)&all, (uintptr_t)program_mask,
                                                          MASK_SIZE, 0, ENGINE_CALL_MARK}))
        return false;
    *program_mask |= thread->signals.is_segv_blocked ? SIGNAL_BIT(SIGSEGV) : 0;
    return true;
}

void signals_admit_unhandled(const struct thread *thread, uint64_t program_mask) {
    uint64_t mask = program_mask | FAULT_SIGNALS;
    for (int number = 1; number <= SIGNAL_COUNT; number++)
        if (thread->process->actions[number].handler > (uintptr_t)SIG_IGN)
            mask |= SIGNAL_BIT(number);
    set_kernel_mask(SIG_SETMASK, mask, NULL);
    set_kernel_mask(SIG_SETMASK, UINT64_MAX, NULL);
}

long signals_sigprocmask(struct thread *thread, const uint64_t arguments[6]) {
    uint64_t how = (uint32_t)arguments[0], set = 0, old;
    if (arguments[3] != MASK_SIZE)
        return -EINVAL;
    if (!arguments[1])
        how = SIG_BLOCK;
    else if (guarded_copy(&set, (const void *)arguments[1], sizeof set))
        return -EFAULT;

    bool names_segv = set & SIGNAL_BIT(SIGSEGV), was_blocked = thread->signals.is_segv_blocked;
    set &= ~SIGNAL_BIT(SIGSEGV);
    long result = program_syscall(SYS_rt_sigprocmask,
                                  (uint64_t[6]){how, (uintptr_t)&set, (uintptr_t)&old, MASK_SIZE, 0, ENGINE_CALL_MARK});
    if (result)
        return result;
    if (names_segv || how == SIG_SETMASK)
        set_segv_blocked(thread, names_segv && how != SIG_UNBLOCK);
    old |= was_blocked ? SIGNAL_BIT(SIGSEGV) : 0;
    return arguments[2] ? guarded_copy((void *)arguments[2], &old, sizeof old) : 0;
}

static void for_ignored_faults(struct thread *thread, void (*set)(int, const struct signal_action *)) {
    for (int number = 1; number <= SIGNAL_COUNT; number++)
        if ((SIGNAL_BIT(number) & FAULT_SIGNALS) && thread->process->actions[number].handler == (uintptr_t)SIG_IGN)
            set(number, &thread->process->actions[number]);
}

void signals_hand_over(struct thread *thread) {
    for_ignored_faults(thread, set_kernel_action);
    if (thread->signals.is_segv_blocked)
        set_kernel_mask(SIG_BLOCK, SIGNAL_BIT(SIGSEGV), NULL);
}

void signals_take_back(struct thread *thread) {
    for_ignored_faults(thread, signals_install);
    set_kernel_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV), NULL);
}

void signals_die(int number) {
    set_kernel_action(number, &(struct signal_action){.handler = (uintptr_t)SIG_DFL});
    set_kernel_mask(SIG_SETMASK, ~SIGNAL_BIT(number), NULL);
    LINUX(SYS_tgkill, LINUX(SYS_getpid), LINUX(SYS_gettid), number);
    /* The first process of a pid namespace ignores that. */
    for (;;)
        LINUX(SYS_exit_group, 128 + number);
}

bool signals_is_on_alternate_stack(const struct thread *thread, uintptr_t stack_pointer) {
    const stack_t *stack = &thread->signals.alternate_stack;
    return stack_pointer - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

stack_t signals_describe_alternate_stack(const struct thread *thread) {
    stack_t stack = thread->signals.alternate_stack;
    stack.ss_flags &= (int)KERNEL_SS_AUTODISARM;
    if (!stack.ss_size)
        stack.ss_flags |= SS_DISABLE;
    else if (!stack.ss_flags && signals_is_on_alternate_stack(thread, thread->context.registers[RSP]))
        stack.ss_flags = SS_ONSTACK;
    return stack;
}

int signals_set_alternate_stack(struct thread *thread, stack_t stack) {
    int mode = stack.ss_flags & (int)~KERNEL_SS_AUTODISARM;
    if (signals_describe_alternate_stack(thread).ss_flags & SS_ONSTACK)
        return -EPERM;
    if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode == SS_DISABLE)
        stack = (stack_t){.ss_flags = stack.ss_flags};
    else if (stack.ss_size < LEAST_ALTERNATE_STACK)
        return -ENOMEM;
    thread->signals.alternate_stack = stack;
    return 0;
}

long signals_sigaltstack(struct thread *thread, const uint64_t arguments[6]) {
    stack_t old = signals_describe_alternate_stack(thread), stack;
    if (arguments[0]) {
        int error = guarded_copy(&stack, (const void *)arguments[0], sizeof stack);
        if (error || (error = signals_set_alternate_stack(thread, stack)))
            return error;
    }
    return arguments[1] ? guarded_copy((void *)arguments[1], &old, sizeof old) : 0;
}
