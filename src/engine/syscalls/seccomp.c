#include "engine/syscalls/seccomp.h"

#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/runtime/memory.h"
#include "engine/syscalls/bpf.h"
#include "engine/syscalls/syscalls.h"

#include <linux/audit.h>
#include <sys/prctl.h>

#define LOAD_UPPER_HALF(argument) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[argument]) + 4)

static const struct sock_filter allow_engine[] = {
    LOAD_UPPER_HALF(5),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ENGINE_CALL_MARK >> 32, 4, 0),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
    LOAD_UPPER_HALF(4),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ENGINE_CALL_MARK >> 32, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    BPF_STMT(BPF_LD | BPF_IMM, 0),
};

enum { ADDED_RULES = sizeof allow_engine / sizeof *allow_engine };

/* Filters are only ever added, so the larger set holds the other. */
const struct filters *seccomp_filters(const struct thread *thread) {
    const struct filters *own = thread->heritage.filters;
    const struct filters *common = __atomic_load_n(&thread->process->common_filters, __ATOMIC_ACQUIRE);
    return !own || (common && common->size > own->size) ? common : own;
}

bool seccomp_forbids(const struct thread *thread, const uint64_t arguments[6]) {
    int number = syscall_number(thread);
    if (thread->heritage.is_strict)
        return number != SYS_read && number != SYS_write && number != SYS_exit && number != SYS_rt_sigreturn;
    const struct filters *filters = seccomp_filters(thread);
    if (!filters)
        return false;
    /* With the address that the kernel will see: a forbidden call must not get past it. */
    struct seccomp_data call = {number, AUDIT_ARCH_X86_64, (uintptr_t)program_syscall_done, {0}};
    memcpy(call.args, arguments, sizeof call.args);
    const struct sock_filter *end = (const void *)((const char *)filters + filters->size);
    for (const struct sock_filter *head = filters->rules; head < end; head += 1 + head->k)
        if ((int32_t)(bpf_run(head + 1, &call) & SECCOMP_RET_ACTION_FULL) <= (int32_t)SECCOMP_RET_ERRNO)
            return true;
    return false;
}

long seccomp_refuse(struct thread *thread, const uint64_t arguments[6]) {
    if (!thread->heritage.is_strict)
        return syscall_pass(thread, arguments);
    /* Strict mode kills only the thread. */
    if (tasks_is_only_thread())
        LINUX(SYS_kill, LINUX(SYS_getpid), SIGKILL);
    return handle_exit(thread, (uint64_t[6]){0});
}

/* The kernel's strict mode has no exceptions, so the engine alone enforces it. */
static long become_strict(struct thread *thread) {
    if (LINUX(SYS_prctl, PR_GET_SECCOMP))
        return -EINVAL;
    thread->heritage.is_strict = true;
    return 0;
}

static void remember(struct thread *thread, const struct sock_fprog *program, bool is_for_all_threads) {
    const struct filters *old = seccomp_filters(thread) ?: &(struct filters){sizeof *old};
    size_t size = old->size + (1 + program->len) * sizeof *program->filter;
    struct filters *filters = memcpy(memory_allocate(size), old, old->size);
    struct sock_filter *head = (void *)((char *)filters + old->size);
    head->k = program->len;
    memcpy(head + 1, program->filter, program->len * sizeof *head);
    filters->size = size;
    thread->heritage.filters = filters;
    if (is_for_all_threads)
        __atomic_store_n(&thread->process->common_filters, filters, __ATOMIC_RELEASE);
}

/* The third argument, of prctl and of seccomp, is the filter. */
static long add_filter(struct thread *thread, const uint64_t arguments[6], uint32_t flags) {
    static struct sock_filter rules[ADDED_RULES + BPF_MAXINSNS];
    struct sock_fprog given;
    if (guarded_copy(&given, (const void *)arguments[2], sizeof given) || !given.filter || !given.len ||
        given.len > BPF_MAXINSNS)
        return syscall_pass(thread, arguments);

    engine_lock();
    struct sock_fprog program = {ADDED_RULES + given.len, rules};
    memcpy(rules, allow_engine, sizeof allow_engine);
    long result = guarded_copy(rules + ADDED_RULES, given.filter, given.len * sizeof *rules)
                      ?: syscall_pass(thread, (uint64_t[6]){arguments[0], arguments[1], (uintptr_t)&program});
    /* A positive result is the listener, or else a thread that could not take the filter. */
    if (!result || (result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)))
        remember(thread, &program, flags & SECCOMP_FILTER_FLAG_TSYNC);
    engine_unlock();
    return result;
}

long seccomp_set_mode(struct thread *thread, const uint64_t arguments[6]) {
    if (arguments[1] == SECCOMP_MODE_STRICT)
        return become_strict(thread);
    return arguments[1] == SECCOMP_MODE_FILTER ? add_filter(thread, arguments, 0) : syscall_pass(thread, arguments);
}

long handle_seccomp(struct thread *thread, const uint64_t arguments[6]) {
    uint32_t operation = (uint32_t)arguments[0], flags = (uint32_t)arguments[1];
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !arguments[2])
        return become_strict(thread);
    return operation == SECCOMP_SET_MODE_FILTER ? add_filter(thread, arguments, flags)
                                                : syscall_pass(thread, arguments);
}
