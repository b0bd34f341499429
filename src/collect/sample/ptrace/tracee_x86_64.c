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
    RESUME_FLAG = 1 << 16,
    CLOSE_32_BIT = 6,
};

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
        (int64_t)registers.rax != -EINTR ||
        registers.orig_rax == (is_in_32_bit_code(&registers) ? CLOSE_32_BIT : SYS_close))
        return;
    registers.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

bool tracee_ignores(pid_t tid, int signal) {
    enum disposition disposition = procfs_disposition(tid, signal);
    bool is_ignored_by_default = signal == SIGCHLD || signal == SIGWINCH || signal == SIGURG || signal == SIGCONT;
    return disposition == SIGNAL_IGNORED || (disposition == SIGNAL_DEFAULT && is_ignored_by_default);
}

bool tracee_peek(pid_t tid, uint64_t address, uint64_t *words, size_t count) {
    errno = 0;
    for (size_t i = 0; i < count; i++)
        words[i] = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, address + i * sizeof *words, NULL);
    return !errno;
}

bool tracee_poke(pid_t tid, uint64_t address, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + done, sizeof word);
        if (ptrace(PTRACE_POKEDATA, tid, address + done, word) != 0)
            return false;
    }
    return true;
}

/* A blocking wait could hang: a killed leader is not reported until its other threads have been reaped. A leader ends
 * too when another thread calls exec, and takes over its id. */
int tracee_wait_for_stop(pid_t tid) {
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
        if (ptrace(PTRACE_SINGLESTEP, tid, NULL, stop == SIGSTOP ? SIGSTOP : 0) != 0 ||
            !(stop = tracee_wait_for_stop(tid)))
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
    struct __ptrace_peeksiginfo_args range = {.nr = LENGTH_OF(pending)};
    for (long count = range.nr; count == range.nr; range.off += LENGTH_OF(pending)) {
        count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, pending);
        for (long i = 0; i < count; i++)
            if (pending[i].si_signo == signal)
                return true;
    }
    return false;
}
