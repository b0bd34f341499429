#include "collect/sample/ptrace/injection_x86_64.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"

enum { RED_ZONE = 128, TIMER_MARK = 0x74616368 };

/* A system call's number for 64-bit and for 32-bit processes. */
struct call_number {
    uint64_t wide, narrow;
};

static uint64_t number_in(const struct user_regs_struct *registers, struct call_number number) {
    return is_in_32_bit_code(registers) ? number.narrow : number.wide;
}

static const struct call_number GETPID = {SYS_getpid, 20}, SIGACTION = {SYS_rt_sigaction, 174},
                                TIMER_CREATE = {SYS_timer_create, 259}, TIMER_SETTIME = {SYS_timer_settime, 260},
                                TIMER_DELETE = {SYS_timer_delete, 263};

static void poke(struct injection *injection, const void *bytes, size_t size) {
    injection->has_failed |= !tracee_poke(injection->tid, injection->scratch, bytes, size);
}

/* The kernel would abort a restartable sequence after this stop, but forgets it once the thread has run elsewhere. */
static void abort_restartable_sequence(pid_t tid, struct user_regs_struct *registers) {
    enum { GET_RSEQ_CONFIGURATION = 0x420f, DESCRIPTOR_OFFSET = 8 };
    enum { START = 1, LENGTH, ABORT_HANDLER, DESCRIPTOR_WORDS };
    uint64_t area = 0, descriptor, words[DESCRIPTOR_WORDS];
    if (syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, tid, sizeof area, &area) > 0 && area &&
        tracee_peek(tid, area + DESCRIPTOR_OFFSET, &descriptor, 1) && descriptor &&
        tracee_peek(tid, descriptor, words, DESCRIPTOR_WORDS) && registers->rip - words[START] < words[LENGTH])
        registers->rip = words[ABORT_HANDLER];
}

bool injection_begin(struct injection *injection, pid_t tid, struct injection_site *site) {
    *injection = (struct injection){.tid = tid};
    if (ptrace(PTRACE_GETREGS, tid, NULL, &injection->saved) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof(uint64_t), &injection->saved_mask) != 0)
        return false;
    abort_restartable_sequence(tid, &injection->saved);
    injection->is_32_bit = is_in_32_bit_code(&injection->saved);
    injection->scratch = (injection->saved.rsp - RED_ZONE - sizeof injection->saved_scratch) & -(uint64_t)16;
    /* The stack may not have grown that far. The program's own bytes serve as well, if tacho lives to put them back. */
    if (!tracee_peek(tid, injection->scratch, injection->saved_scratch, LENGTH_OF(injection->saved_scratch))) {
        injection->scratch = injection->saved.rsp;
        if (!tracee_peek(tid, injection->scratch, injection->saved_scratch, LENGTH_OF(injection->saved_scratch)))
            return false;
    }
    uint64_t call = site_write_way_back(site, tid, &injection->saved, injection->saved_mask);
    injection->instruction = call ?: site_find_bare_call(site, tid, injection->is_32_bit);
    /* The thread stands on the way back before anything about it changes. */
    struct user_regs_struct parked = injection->saved;
    parked.rip = call + SYSCALL_SIZE;
    parked.orig_rax = UINT64_MAX;
    return injection->instruction && (!call || ptrace(PTRACE_SETREGS, tid, NULL, &parked) == 0) &&
           ptrace(PTRACE_SETSIGMASK, tid, sizeof(uint64_t), &(uint64_t){UINT64_MAX}) == 0;
}

/* The registers come last, since until then the way back puts the rest right. The kernel restarts an interrupted call
 * on its way through signal handling, so the thread is sent through that. */
void injection_end(struct injection *injection) {
    if (injection->is_gone)
        return;
    poke(injection, injection->saved_scratch, sizeof injection->saved_scratch);
    ptrace(PTRACE_SETSIGMASK, injection->tid, sizeof(uint64_t), &injection->saved_mask);
    ptrace(PTRACE_SETREGS, injection->tid, NULL, &injection->saved);
    ptrace(PTRACE_INTERRUPT, injection->tid, NULL, NULL);
}

/* With signals blocked, only SIGSTOP and the stops of job control can come between. The kernel reports a group stop
 * again afterwards. */
static bool run_to_syscall_stop(struct injection *injection) {
    for (int signal = injection->signal; ptrace(PTRACE_SYSCALL, injection->tid, NULL, signal) == 0;) {
        injection->signal = 0;
        int stop = tracee_wait_for_stop(injection->tid);
        if (stop == (SIGTRAP | 0x80))
            return true;
        injection->is_gone = !stop;
        if (stop != SIGSTOP && stop >> 8 != PTRACE_EVENT_STOP)
            return false;
        signal = stop == SIGSTOP ? SIGSTOP : 0;
    }
    return false;
}

/* The stand-in is a real call, since a container's seccomp filter would turn a skipped one into an error. */
void postpone_system_call(pid_t tid, struct injection_site *site) {
    struct user_regs_struct stand_in;
    uint64_t mask;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &stand_in) != 0 || ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0)
        return;
    struct user_regs_struct again = stand_in;
    again.rax = again.orig_rax;
    again.rip -= SYSCALL_SIZE;
    again.orig_rax = UINT64_MAX;
    uint64_t instruction = site_write_way_back(site, tid, &again, mask);
    stand_in.rip = instruction ? instruction + SYSCALL_SIZE : stand_in.rip;
    stand_in.orig_rax = number_in(&stand_in, GETPID);
    if (ptrace(PTRACE_SETREGS, tid, NULL, &stand_in) == 0 && run_to_syscall_stop(&(struct injection){.tid = tid}))
        ptrace(PTRACE_SETREGS, tid, NULL, &again);
}

static long inject(struct injection *injection, struct call_number number, uint64_t a, uint64_t b, uint64_t c,
                   uint64_t d) {
    struct user_regs_struct r = injection->saved;
    r.rip = injection->instruction;
    r.rax = number_in(&r, number);
    r.orig_rax = UINT64_MAX;
    if (injection->is_32_bit)
        r.rbx = a, r.rcx = b, r.rdx = c, r.rsi = d;
    else
        r.rdi = a, r.rsi = b, r.rdx = c, r.r10 = d;
    pid_t tid = injection->tid;
    bool has_entered =
        !injection->has_failed && ptrace(PTRACE_SETREGS, tid, NULL, &r) == 0 && run_to_syscall_stop(injection);
    injection->has_failed =
        !has_entered || !run_to_syscall_stop(injection) || ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0;
    return injection->has_failed ? -ESRCH : (int32_t)r.rax;
}

void inject_set_action(struct injection *injection, int signal, const struct signal_action *action) {
    poke(injection, action, sizeof *action);
    inject(injection, SIGACTION, (uint64_t)signal, injection->scratch, 0, sizeof action->mask);
}

void inject_get_action(struct injection *injection, int signal, struct signal_action *action) {
    uint64_t words[sizeof *action / sizeof(uint64_t)];
    if (inject(injection, SIGACTION, (uint64_t)signal, 0, injection->scratch, sizeof action->mask) == 0 &&
        tracee_peek(injection->tid, injection->scratch, words, LENGTH_OF(words)))
        memcpy(action, words, sizeof words);
}

/* The tick-based clock of user and system time. The precise one overcharges long system calls. */
static uint64_t profiling_clock_of(pid_t tid) {
    enum { PER_THREAD = 4 };
    return ~(uint32_t)tid << 3 | PER_THREAD;
}

int inject_timer_start(struct injection *injection, pid_t tid, int signal, int64_t interval) {
    /* A sigevent is a value as wide as a pointer, the signal, the way to notify, and the thread. */
    const int32_t wide_event[16] = {TIMER_MARK, 0, signal, SIGEV_THREAD_ID, tid};
    const int32_t narrow_event[16] = {TIMER_MARK, signal, SIGEV_THREAD_ID, tid};
    uint64_t id_address = injection->scratch + sizeof wide_event, id;
    poke(injection, injection->is_32_bit ? narrow_event : wide_event, sizeof wide_event);
    if (inject(injection, TIMER_CREATE, profiling_clock_of(tid), injection->scratch, id_address, 0) != 0 ||
        !tracee_peek(injection->tid, id_address, &id, 1))
        return -1;

    struct timespec time = timespec_of(interval);
    const int32_t narrow_times[] = {(int32_t)time.tv_sec, (int32_t)time.tv_nsec, (int32_t)time.tv_sec,
                                    (int32_t)time.tv_nsec};
    if (injection->is_32_bit)
        poke(injection, narrow_times, sizeof narrow_times);
    else
        poke(injection, &(struct itimerspec){time, time}, sizeof(struct itimerspec));
    inject(injection, TIMER_SETTIME, (uint32_t)id, 0, injection->scratch, 0);
    return (int)id;
}

void inject_timer_delete(struct injection *injection, int timer) {
    inject(injection, TIMER_DELETE, (uint64_t)timer, 0, 0, 0);
}

bool is_injected_timer_signal(const siginfo_t *info) {
    return info->si_code == SI_TIMER && info->si_value.sival_int == TIMER_MARK;
}
