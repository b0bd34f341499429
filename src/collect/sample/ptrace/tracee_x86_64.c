#include "collect/sample/ptrace/tracee_x86_64.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/procfs.h"

enum {
    CODE_SEGMENT_32_BIT = 0x23,
    RESUME_FLAG = 1 << 16,
    RED_ZONE = 128,
    RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
    TIMER_MARK = 0x74616368,
};

/* A system call's number for 64-bit and for 32-bit processes. */
struct call_number {
    long wide, narrow;
};

static long number_in(const struct user_regs_struct *registers, struct call_number number) {
    return registers->cs == CODE_SEGMENT_32_BIT ? number.narrow : number.wide;
}

static const struct call_number CLOSE = {SYS_close, 6}, GETPID = {SYS_getpid, 20}, SIGACTION = {SYS_rt_sigaction, 174},
                                TIMER_CREATE = {SYS_timer_create, 259}, TIMER_SETTIME = {SYS_timer_settime, 260},
                                TIMER_DELETE = {SYS_timer_delete, 263};

bool tracee_snapshot(pid_t tid, struct thread_snapshot *snapshot, bool *was_in_kernel) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    *snapshot = (struct thread_snapshot){
        .tid = tid,
        .registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
                      r.r14, r.r15, r.rip},
        .known_registers = (1 << DWARF_REGISTERS) - 1,
        .is_in_syscall = (int64_t)r.orig_rax >= 0,
        .is_standing_still = true,
    };
    /* The processor sets the resume flag for a fault, such as a page fault. */
    *was_in_kernel = snapshot->is_in_syscall || (r.eflags & RESUME_FLAG);
    return true;
}

/* close has done its work by the time that it fails, and sigreturn has no call number left. */
void tracee_hide_interruption(pid_t tid) {
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0 || (int64_t)registers.orig_rax < 0 ||
        (int64_t)registers.rax != -EINTR || (long)registers.orig_rax == number_in(&registers, CLOSE))
        return;
    registers.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

bool tracee_peek(pid_t tid, uint64_t address, uint64_t *words, size_t count) {
    errno = 0;
    for (size_t i = 0; i < count; i++)
        words[i] = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address + i * sizeof *words, NULL);
    return !errno;
}

static void poke(struct injection *injection, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + done, sizeof word);
        injection->has_failed |= ptrace(PTRACE_POKEDATA, injection->tid, injection->scratch + done, word) != 0;
    }
}

/* The vDSO has one, for the calls that it cannot answer by itself. */
static uint64_t find_syscall_instruction(pid_t tid, bool is_32_bit) {
    enum { SYSCALL = 0x050f, INT_0x80 = 0x80cd };
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/maps", tid);
    CLEANUP_FREE char *line = NULL;
    CLEANUP_FCLOSE FILE *maps = fopen(path, "re");
    uint64_t address = 0, end = 0, word;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        if (strstr(line, " [vdso]")) {
            char *rest;
            address = strtoull(line, &rest, 16);
            end = strtoull(rest + 1, NULL, 16);
        }
    for (; address < end && tracee_peek(tid, address, &word, 1); address += sizeof word - 1)
        for (unsigned offset = 0; offset < sizeof word - 1; offset++)
            if ((uint16_t)(word >> (8 * offset)) == (is_32_bit ? INT_0x80 : SYSCALL))
                return address + offset;
    return 0;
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

bool injection_begin(struct injection *injection, pid_t tid, uint64_t *instruction) {
    *injection = (struct injection){.tid = tid};
    if (ptrace(PTRACE_GETREGS, tid, NULL, &injection->saved) != 0)
        return false;
    abort_restartable_sequence(tid, &injection->saved);
    injection->is_32_bit = injection->saved.cs == CODE_SEGMENT_32_BIT;
    injection->instruction = *instruction = *instruction ?: find_syscall_instruction(tid, injection->is_32_bit);
    injection->scratch = (injection->saved.rsp - RED_ZONE - sizeof injection->saved_scratch) & -(uint64_t)16;
    /* The stack may not have grown that far. The program's own bytes serve as well, since they are put back. */
    if (!tracee_peek(tid, injection->scratch, injection->saved_scratch, LENGTH_OF(injection->saved_scratch))) {
        injection->scratch = injection->saved.rsp;
        if (!tracee_peek(tid, injection->scratch, injection->saved_scratch, LENGTH_OF(injection->saved_scratch)))
            return false;
    }
    return *instruction && ptrace(PTRACE_GETSIGMASK, tid, sizeof(uint64_t), &injection->saved_mask) == 0 &&
           ptrace(PTRACE_SETSIGMASK, tid, sizeof(uint64_t), &(uint64_t){UINT64_MAX}) == 0;
}

/* The kernel restarts an interrupted call on its way through signal handling, so the thread is sent through that. */
void injection_end(struct injection *injection) {
    if (injection->is_gone)
        return;
    poke(injection, injection->saved_scratch, sizeof injection->saved_scratch);
    ptrace(PTRACE_SETREGS, injection->tid, NULL, &injection->saved);
    ptrace(PTRACE_SETSIGMASK, injection->tid, sizeof(uint64_t), &injection->saved_mask);
    ptrace(PTRACE_INTERRUPT, injection->tid, NULL, NULL);
}

/* Returns the stop's signal and event, or 0 if the thread has ended, which is left for the main loop to find. A
 * blocking wait could hang: a killed leader is not reported until its other threads have been reaped. A leader ends too
 * when another thread calls exec, and takes over its id. */
static int wait_for_stop(pid_t tid) {
    const struct timespec pause = timespec_of(10 * MILLISECOND);
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    for (;;) {
        siginfo_t stop = {0};
        if (waitid(P_PID, (id_t)tid, &stop, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
            (stop.si_pid && (stop.si_code != CLD_TRAPPED || stop.si_status >> 8 == PTRACE_EVENT_EXEC)))
            return 0;
        int status;
        if (stop.si_pid)
            return waitpid(tid, &status, __WALL | WNOHANG) == tid && WIFSTOPPED(status) ? status >> 8 : 0;
        if (sigtimedwait(&child_signal, NULL, &pause) < 0 && (procfs_state(tid, tid) ?: 'Z') == 'Z')
            return 0;
    }
}

/* With signals blocked, only SIGSTOP and the stops of job control can come between. The kernel reports a group stop
 * again afterwards. */
static bool run_to_syscall_stop(struct injection *injection) {
    for (int signal = injection->signal; ptrace(PTRACE_SYSCALL, injection->tid, NULL, signal) == 0;) {
        injection->signal = 0;
        int stop = wait_for_stop(injection->tid);
        if (stop == (SIGTRAP | 0x80))
            return true;
        injection->is_gone = !stop;
        if (stop != SIGSTOP && stop >> 8 != PTRACE_EVENT_STOP)
            return false;
        signal = stop == SIGSTOP ? SIGSTOP : 0;
    }
    return false;
}

static bool is_step_trap(pid_t tid) {
    siginfo_t info;
    return ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 && info.si_code == TRAP_TRACE;
}

/* Other signals are blocked meanwhile, but not those that the instruction may cause: the kernel would reset their
 * actions. A stop that comes between is asked for again. */
int tracee_step(pid_t tid) {
    const uint64_t faults = signal_bit(SIGFPE) | signal_bit(SIGSEGV) | signal_bit(SIGBUS);
    uint64_t mask;
    if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0)
        return -1;
    ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &(uint64_t){(mask | ~faults) & ~signal_bit(SIGTRAP)});
    int stop = 0;
    bool was_interrupted = false;
    for (;; was_interrupted = true) {
        if (ptrace(PTRACE_SINGLESTEP, tid, NULL, stop == SIGSTOP ? SIGSTOP : 0) != 0 || !(stop = wait_for_stop(tid)))
            return -1;
        if (stop != SIGSTOP && stop >> 8 != PTRACE_EVENT_STOP)
            break;
    }
    /* A fault is delivered even if it was blocked. */
    mask &= stop == SIGTRAP ? UINT64_MAX : ~signal_bit(stop);
    ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
    if (was_interrupted)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    return stop == SIGTRAP && is_step_trap(tid) ? 0 : stop;
}

bool tracee_system_call(pid_t tid, struct system_call *call) {
    struct __ptrace_syscall_info info = {0};
    if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info) <= 0)
        return false;
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY)
        *call = (struct system_call){true, .number = info.entry.nr, {info.entry.args[0], info.entry.args[1]}};
    else
        *call = (struct system_call){.has_failed = info.exit.is_error};
    return true;
}

bool tracee_has_pending(pid_t tid, int signal) {
    siginfo_t pending[8];
    long count =
        ptrace(PTRACE_PEEKSIGINFO, tid, &(struct __ptrace_peeksiginfo_args){.nr = LENGTH_OF(pending)}, pending);
    for (long i = 0; i < count; i++)
        if (pending[i].si_signo == signal)
            return true;
    return false;
}

/* The stand-in is a real call, since a container's seccomp filter would turn a skipped one into an error. */
void tracee_postpone_call(pid_t tid) {
    enum { SYSCALL_SIZE = 2 };
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0)
        return;
    uint64_t call = registers.orig_rax;
    registers.orig_rax = (uint64_t)number_in(&registers, GETPID);
    if (ptrace(PTRACE_SETREGS, tid, NULL, &registers) != 0 || !run_to_syscall_stop(&(struct injection){.tid = tid}))
        return;
    registers.rax = call;
    registers.rip -= SYSCALL_SIZE;
    registers.orig_rax = UINT64_MAX;
    ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

static long inject(struct injection *injection, struct call_number number, uint64_t a, uint64_t b, uint64_t c,
                   uint64_t d) {
    struct user_regs_struct r = injection->saved;
    r.rip = injection->instruction;
    r.rax = (uint64_t)number_in(&r, number);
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
