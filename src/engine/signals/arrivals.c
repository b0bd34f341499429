#include "engine/signals/arrivals.h"

#include "engine/calls/shadow_stack.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/signals/frame_x86_64.h"
#include "engine/signals/signals.h"

#include <string.h>

void arrivals_add(struct thread *thread, uint64_t *kernel_mask, struct arrival arrival) {
    struct thread_signals *signals = &thread->signals;
    unsigned count = signals->arrival_count;
    if (!count)
        signals->interrupted_mask = *kernel_mask;
    /* The kernel kills a thread that faults with the signal blocked. */
    *kernel_mask = (*kernel_mask | ~FAULT_SIGNALS) & ~SIGNAL_BIT(SIGSEGV);

    /* Like the kernel, keep one of each. Only the fault signals can come twice, so there is always room. */
    for (unsigned index = 0; index < count && !arrival.is_fault; index++)
        if (signals->arrivals[index].info.si_signo == arrival.info.si_signo)
            return;
    arrival.action = thread->process->actions[arrival.info.si_signo];
    if (arrival.info.si_signo == SIGSYS && arrival.info.si_call_addr == program_syscall_done)
        arrival.info.si_call_addr = (void *)thread->pc;
    /* A fault goes first: its context must be that of the faulting instruction. */
    if (arrival.is_fault)
        memmove(&signals->arrivals[1], &signals->arrivals[0], count * sizeof arrival);
    signals->arrivals[arrival.is_fault ? 0 : count] = arrival;
    signals->arrival_count = count + 1;
}

static void raise_fault(struct thread *thread, int number, int code, uintptr_t address, struct arrival arrival) {
    uint64_t mask = 0, all = UINT64_MAX;
    arrival.is_fault = true;
    arrival.info.si_signo = number;
    arrival.info.si_code = code;
    arrival.info.si_addr = (void *)address;
    LINUX(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    arrivals_add(thread, &mask, arrival);
    LINUX(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    thread->context.interrupted = true;
}

void signals_raise_fetch_fault(struct thread *thread, uintptr_t address) {
    enum { PAGE_FAULT = 14, ERROR_PRESENT = 1, ERROR_USER_FETCH = 0x14 };
    unsigned char residency;
    bool is_mapped = LINUX(SYS_mincore, page_down(address), 1, &residency) == 0;
    raise_fault(thread, SIGSEGV, is_mapped ? SEGV_ACCERR : SEGV_MAPERR, address,
                (struct arrival){.trap_number = PAGE_FAULT,
                                 .error_code = ERROR_USER_FETCH | (is_mapped ? ERROR_PRESENT : 0),
                                 .fault_address = address});
}

void signals_raise_illegal_instruction(struct thread *thread) {
    enum { INVALID_OPCODE = 6 };
    raise_fault(thread, SIGILL, ILL_ILLOPN, thread->pc, (struct arrival){.trap_number = INVALID_OPCODE});
}

void signals_raise_bad_frame(struct thread *thread) {
    raise_fault(thread, SIGSEGV, SI_KERNEL, 0, (struct arrival){0});
}

static _Noreturn void die_of(struct thread *thread, int number) {
    thread_header(thread)->signals[number]++;
    thread_set_settled(thread, true);
    signals_die(number);
}

static void send_again(const siginfo_t *info) {
    LINUX(SYS_rt_tgsigqueueinfo, LINUX(SYS_getpid), LINUX(SYS_gettid), info->si_signo, info);
}

/* The masks are the one in force and the one to return to, which differ in sigsuspend. Returns whether the handler was
 * entered, and if so sets the mask in force. */
static bool deliver(struct thread *thread, struct arrival *arrival, uint64_t *mask, uint64_t return_mask) {
    int number = arrival->info.si_signo;
    const struct signal_action *action = &arrival->action;
    bool is_blocked = *mask & SIGNAL_BIT(number), has_handler = action->handler > (uintptr_t)SIG_IGN;
    if (arrival->is_fault && (is_blocked || !has_handler))
        die_of(thread, number);
    if (action->handler == (uintptr_t)SIG_IGN)
        return false;
    if (!is_blocked && !has_handler && (SIGNAL_BIT(number) & FAULT_SIGNALS))
        die_of(thread, number);
    if (is_blocked || !has_handler) {
        arrival->must_be_sent_again = true;
        return false;
    }

    uintptr_t interrupted_pc = thread->pc;
    if (!frame_push(thread, arrival, return_mask)) {
        if (number == SIGSEGV)
            die_of(thread, number);
        *arrival = (struct arrival){.info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL},
                                    .action = thread->process->actions[SIGSEGV],
                                    .is_fault = true};
        return deliver(thread, arrival, mask, return_mask);
    }
    thread_header(thread)->signals[number]++;
    *mask |= action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
    engine_lock();
    if (action->flags & SA_RESETHAND) {
        thread->process->actions[number].handler = (uintptr_t)SIG_DFL;
        signals_install(number, &thread->process->actions[number]);
    }
    shadow_stack_enter_handler(thread, interrupted_pc);
    engine_unlock();
    return true;
}

void signals_deliver(struct thread *thread) {
    struct thread_signals *signals = &thread->signals;
    if (!signals->arrival_count)
        return;
    uint64_t return_mask = signals->interrupted_mask | (signals->is_segv_blocked ? SIGNAL_BIT(SIGSEGV) : 0);
    uint64_t mask = signals->has_temporary_mask ? signals->temporary_mask : return_mask;
    signals->has_temporary_mask = false;
    unsigned delivered = 0;
    for (; delivered < signals->arrival_count; delivered++)
        if (deliver(thread, &signals->arrivals[delivered], &mask, return_mask))
            return_mask = mask;
    uint64_t all = UINT64_MAX;
    LINUX(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    for (unsigned index = 0; index < signals->arrival_count; index++)
        if (index >= delivered || signals->arrivals[index].must_be_sent_again)
            send_again(&signals->arrivals[index].info);
    signals->arrival_count = 0;
    signals_set_program_mask(thread, return_mask);
}
