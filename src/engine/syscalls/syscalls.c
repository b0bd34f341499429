#include "engine/syscalls/syscalls.h"

#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/signals/signals.h"
#include "engine/switches.h"
#include "engine/syscalls/seccomp.h"

#include <asm/prctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <time.h>

int syscall_read_string(char *buffer, size_t size, uintptr_t address) {
    for (size_t done = 0; done < size;) {
        size_t piece = PAGE_BYTES - (address + done) % PAGE_BYTES;
        piece = piece < size - done ? piece : size - done;
        if (guarded_copy(buffer + done, (const char *)address + done, piece))
            return -EFAULT;
        for (; piece; piece--)
            if (!buffer[done++])
                return 0;
    }
    return -ENAMETOOLONG;
}

/* The kernel would restart a sequence at the program's address, not its translation's. C libraries do without. */
static long handle_rseq(struct thread *thread, const uint64_t arguments[6]) {
    (void)thread, (void)arguments;
    return -ENOSYS;
}

static long handle_arch_prctl(struct thread *thread, const uint64_t arguments[6]) {
    enum { ENABLE_HARDWARE_SHADOW_STACK = 0x5001 };
    const uint64_t END_OF_USER_SPACE = (UINT64_C(1) << 47) - PAGE_BYTES;
    switch ((int)arguments[0]) {
    case ARCH_SET_GS:
        if (arguments[1] >= END_OF_USER_SPACE)
            return -EPERM;
        thread->context.gs_base = arguments[1];
        return 0;
    case ARCH_SET_FS:
        thread->context.fs_base = arguments[1];
        return syscall_pass(thread, arguments);
    case ARCH_GET_GS:
        return guarded_copy((void *)arguments[1], &thread->context.gs_base, sizeof(uint64_t));
    case ENABLE_HARDWARE_SHADOW_STACK:
        return -EOPNOTSUPP;
    default:
        return syscall_pass(thread, arguments);
    }
}

static long handle_prctl(struct thread *thread, const uint64_t arguments[6]) {
    enum { SET_SYSCALL_USER_DISPATCH = 59 };
    if ((int)arguments[0] == PR_SET_SECCOMP)
        return seccomp_set_mode(thread, arguments);
    /* It chooses calls by their address, and all come from the engine's. Older kernels give the same answer. */
    if ((int)arguments[0] == SET_SYSCALL_USER_DISPATCH)
        return -EINVAL;
    long result = syscall_pass(thread, arguments);
    if (arguments[0] == PR_SET_NAME)
        thread_record_name(thread);
    return result;
}

static long handle_ptrace(struct thread *thread, const uint64_t arguments[6]) {
    long result = syscall_pass(thread, arguments);
    thread->process->is_traced |= !result && arguments[0] == PTRACE_TRACEME;
    return result;
}

static syscall_handler *const handlers[] = {
    [SYS_mmap] = handle_mmap,
    [SYS_munmap] = handle_munmap,
    [SYS_mprotect] = handle_mprotect,
    [SYS_pkey_mprotect] = handle_mprotect,
    [SYS_mremap] = handle_mremap,
    [SYS_shmat] = handle_shmat,
    [SYS_brk] = handle_brk,
    [SYS_mlockall] = handle_mlockall,
    [SYS_getrlimit] = handle_limit,
    [SYS_setrlimit] = handle_limit,
    [SYS_prlimit64] = handle_limit,

    [SYS_fork] = handle_fork,
    [SYS_vfork] = handle_vfork,
    [SYS_clone] = handle_clone,
    [SYS_clone3] = handle_clone3,
    [SYS_execve] = handle_execve,
    [SYS_execveat] = handle_execveat,
    [SYS_exit] = handle_exit,
    [SYS_exit_group] = handle_exit_group,

    [SYS_rt_sigaction] = signals_sigaction,
    [SYS_rt_sigprocmask] = signals_sigprocmask,
    [SYS_rt_sigreturn] = signals_sigreturn,
    [SYS_sigaltstack] = signals_sigaltstack,
    [SYS_rt_sigsuspend] = handle_sigsuspend,
    [SYS_ppoll] = handle_ppoll,
    [SYS_pselect6] = handle_pselect,
    [SYS_io_pgetevents] = handle_pselect,
    [SYS_epoll_pwait] = handle_epoll_pwait,
    [SYS_epoll_pwait2] = handle_epoll_pwait,
    [SYS_io_uring_enter] = handle_io_uring_enter,

    [SYS_close] = handle_descriptor_use,
    [SYS_dup] = handle_descriptor_use,
    [SYS_fcntl] = handle_descriptor_use,
    [SYS_fstat] = handle_descriptor_use,
    [SYS_dup2] = handle_dup_onto,
    [SYS_dup3] = handle_dup_onto,
    [SYS_close_range] = handle_close_range,

    [SYS_readlink] = handle_path_use,
    [SYS_readlinkat] = handle_path_use,
    [SYS_open] = handle_path_use,
    [SYS_openat] = handle_path_use,
    [SYS_stat] = handle_path_use,
    [SYS_newfstatat] = handle_path_use,
    [SYS_statx] = handle_path_use,

    [SYS_getrandom] = handle_getrandom,
    [SYS_read] = handle_read,
    [SYS_pread64] = handle_read,
    [SYS_readv] = handle_readv,
    [SYS_preadv] = handle_readv,
    [SYS_preadv2] = handle_readv,

    [SYS_seccomp] = handle_seccomp,
    [SYS_rseq] = handle_rseq,
    [SYS_arch_prctl] = handle_arch_prctl,
    [SYS_prctl] = handle_prctl,
    [SYS_ptrace] = handle_ptrace,
};

/* The instruction will run again after the handler, and be counted then. */
static void postpone(struct thread *thread, uintptr_t site) {
    engine_lock();
    counters_adjust(thread, place_at(site).id, 0, -1);
    engine_unlock();
    thread->pc = site;
    thread->context.resume = 0;
}

static int64_t now(void) {
    struct timespec time = {0};
    LINUX(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The call is counted first, since it may never return. */
static long perform_timed(struct thread *thread, uintptr_t site, syscall_handler *handler,
                          const uint64_t arguments[6]) {
    engine_lock();
    uint32_t counters = counters_of_instruction(thread_code_at(thread, site));
    engine_unlock();
    counters_add(thread, counters, ENGINE_SYSTEM_CALL_COUNT, 1);
    int tid = thread->tid;
    int64_t start = now();
    long result = handler(thread, arguments);
    /* A forked child starts from zero. */
    if (thread->tid == tid)
        counters_add(thread, counters, ENGINE_SYSTEM_CALL_TIME, now() - start);
    if (result == SYSCALL_POSTPONED && thread->context.resume)
        counters_add(thread, counters, ENGINE_SYSTEM_CALL_COUNT, -1);
    return result;
}

void syscalls_perform(struct thread *thread, uintptr_t site) {
    uint64_t *registers = thread->context.registers;
    const uint64_t arguments[6] = {registers[RDI], registers[RSI], registers[RDX],
                                   registers[R10], registers[R8],  registers[R9]};
    uint32_t number = (uint32_t)syscall_number(thread);
    syscall_handler *handler =
        number < sizeof handlers / sizeof *handlers && handlers[number] ? handlers[number] : syscall_pass;
    if (seccomp_forbids(thread, arguments))
        handler = seccomp_refuse;
    /* As the instruction does. */
    registers[RCX] = thread->pc;
    registers[R11] = thread->context.rflags;
    thread_header(thread)->system_call_pc = thread->pc;
    thread_header(thread)->system_call_rbp = registers[RBP];

    int64_t *calls =
        &thread_header(thread)->system_calls[number < ENGINE_SYSTEM_CALLS ? number : ENGINE_SYSTEM_CALLS - 1];
    bool is_counted = mode_counts(thread_mode(thread));
    *calls += is_counted;
    thread_set_settled(thread, true);
    long result = is_counted && (run_settings.events & ENGINE_SYSTEM_CALL_EVENTS)
                      ? perform_timed(thread, site, handler, arguments)
                      : handler(thread, arguments);
    thread_set_settled(thread, false);
    /* sigreturn may restore any value, and has moved on if it did. */
    if (result == SYSCALL_POSTPONED && thread->context.resume) {
        *calls -= is_counted;
        postpone(thread, site);
    } else {
        registers[RAX] = (uint64_t)result;
    }
}
