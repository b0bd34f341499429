/* Making and ending threads and processes. */
#include "engine/calls/shadow_stack.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/signals/signals.h"
#include "engine/syscalls/descriptors.h"
#include "engine/syscalls/fixed_random.h"
#include "engine/syscalls/syscalls.h"

#include <linux/sched.h>
#include <string.h>

/* Any of the four calls, as a clone or clone3 whose stack the engine can choose. */
struct task_request {
    long number;
    uint64_t flags;
    uintptr_t stack_top; /* the program's for the child, or 0 to keep the parent's */
    size_t stack_size;
    uint64_t arguments[6];
    struct heritage heritage;
    union {
        struct clone_args known;
        char all[256]; /* later kernels take more */
    } clone3;
};

static unsigned thread_count = 1;

bool tasks_is_only_thread(void) {
    return __atomic_load_n(&thread_count, __ATOMIC_RELAXED) == 1;
}

static void set_child_stack(struct task_request *request, uintptr_t top) {
    if (request->number == SYS_clone) {
        request->arguments[1] = top;
    } else {
        request->clone3.known.stack_size = top ? PAGE_BYTES : 0;
        request->clone3.known.stack = top - request->clone3.known.stack_size;
    }
}

static void clear_handlers(struct process *process) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        bool is_ignored = process->actions[number].handler == (uintptr_t)SIG_IGN;
        process->actions[number] = (struct signal_action){.handler = (uintptr_t)(is_ignored ? SIG_IGN : SIG_DFL)};
    }
}

static struct thread *prepare_child(struct thread *parent, const struct task_request *request, uint64_t mask) {
    size_t parent_shadow_used = (size_t)((char *)parent->shadow_base - (char *)parent->context.shadow_top);
    struct thread *child =
        thread_create(request->stack_top ? request->stack_size : parent_shadow_used + PAGE_BYTES * 64L);
    if (!child)
        return NULL;
    memcpy(child->context.registers, parent->context.registers, sizeof child->context.registers);
    child->context.registers[RAX] = 0;
    child->context.rflags = parent->context.rflags;
    child->pc = parent->pc;
    child->heritage = request->heritage;
    child->signals.interrupted_mask = mask;
    if (request->flags & CLONE_VFORK)
        child->signals.alternate_stack = parent->signals.alternate_stack;
    if (!(request->flags & CLONE_SIGHAND)) {
        child->own_process = *parent->process;
        child->own_process.is_traced = false;
        child->process = &child->own_process;
    }
    if (request->flags & CLONE_CLEAR_SIGHAND)
        clear_handlers(child->process);
    if (request->stack_top) {
        child->context.registers[RSP] = request->stack_top;
        shadow_stack_begin(child);
    } else if (!shadow_stack_copy(child, parent)) {
        shadow_stack_begin(child);
    }
    return child;
}

static long start_sharing_task(struct thread *parent, struct task_request *request, uint64_t mask) {
    engine_lock();
    struct thread *child = prepare_child(parent, request, mask);
    if (!(request->flags & CLONE_THREAD))
        signals_admit_unhandled(parent, mask);
    engine_unlock();
    if (!child) {
        channel_tell(ENGINE_WARNING, 0, "a thread could not start, because its counters did not fit under ulimit -v");
        return -EAGAIN;
    }
    set_child_stack(request, child->context.engine_stack);
    __atomic_add_fetch(&thread_count, 1, __ATOMIC_RELAXED);
    child->is_freed_by_parent = request->flags & CLONE_VFORK;
    long result = clone_into_engine(request->number, request->arguments, child);
    if (result < 0 || (request->flags & CLONE_VFORK)) {
        __atomic_sub_fetch(&thread_count, 1, __ATOMIC_RELAXED);
        if (result < 0 || thread_header(child)->is_settled)
            thread_finish(child);
        else
            thread_abandon(child);
        __atomic_store_n(&child->is_free, true, __ATOMIC_RELEASE);
    }
    return result;
}

enum { FORK_CHANNEL, FORK_LOG, FORK_COUNTERS, FORK_DESCRIPTORS };

static void become_forked_child(struct thread *thread, const struct task_request *request, const int *descriptors) {
    engine_lock_survive_fork();
    thread_count = 1;
    thread->heritage = request->heritage;
    thread->is_freed_by_parent = false;
    counters_survive_fork(descriptors[FORK_LOG]);
    thread_survive_fork(thread, descriptors[FORK_COUNTERS]);
    if (!(request->flags & CLONE_FILES))
        LINUX(SYS_close, thread->process->channel);
    channel_adopt(descriptors[FORK_CHANNEL]);
    if (request->flags & CLONE_CLEAR_SIGHAND) {
        clear_handlers(thread->process);
        signals_install_fault_handlers(thread->process);
    }
    thread->signals.has_held_segv = false;
    if (request->stack_top) {
        thread->context.registers[RSP] = request->stack_top;
        shadow_stack_close_all(thread);
        shadow_stack_begin(thread);
    }
}

/* The lock is held across the fork, so that the child's copy of the engine is whole. */
static long start_forked_task(struct thread *thread, struct task_request *request, uint64_t mask) {
    struct channel_answer answer;
    engine_lock();
    int error = request->flags & CLONE_FILES
                    ? -EOPNOTSUPP
                    : channel_ask(&(struct engine_request){.kind = ENGINE_FORK}, -1, FORK_DESCRIPTORS, &answer);
    if (error) {
        channel_tell(ENGINE_WARNING, -error, "a forked child was not counted");
        memset(answer.descriptors, -1, sizeof answer.descriptors);
    }
    /* The pidfd must get the lowest number that the program has free. */
    for (int index = 0; index < FORK_DESCRIPTORS && (request->flags & CLONE_PIDFD); index++)
        answer.descriptors[index] =
            descriptor_hide(answer.descriptors[index], EXECUTABLE_DESCRIPTOR - FORK_DESCRIPTORS);
    set_child_stack(request, 0);
    signals_admit_unhandled(thread, mask);
    long result = program_syscall_now(request->number, request->arguments);
    if (result == 0)
        become_forked_child(thread, request, answer.descriptors);
    else
        for (int index = 0; index < FORK_DESCRIPTORS; index++)
            LINUX(SYS_close, answer.descriptors[index]);
    engine_unlock();
    return result;
}

static long start_task(struct thread *thread, struct task_request *request) {
    uint64_t mask;
    if (!signals_block_all(thread, &mask))
        return SYSCALL_POSTPONED;
    request->arguments[5] = ENGINE_CALL_MARK;
    request->heritage = thread->heritage;
    request->heritage.random_state = fixed_random_next(thread);
    long result = request->flags & CLONE_VM ? start_sharing_task(thread, request, mask)
                                            : start_forked_task(thread, request, mask);
    signals_set_program_mask(thread, mask);
    return result;
}

long handle_clone(struct thread *thread, const uint64_t arguments[6]) {
    struct task_request request = {.number = SYS_clone, .flags = (uint32_t)arguments[0], .stack_top = arguments[1]};
    memcpy(request.arguments, arguments, sizeof request.arguments);
    return start_task(thread, &request);
}

long handle_fork(struct thread *thread, const uint64_t arguments[6]) {
    (void)arguments;
    return handle_clone(thread, (uint64_t[6]){SIGCHLD});
}

long handle_vfork(struct thread *thread, const uint64_t arguments[6]) {
    (void)arguments;
    return handle_clone(thread, (uint64_t[6]){CLONE_VM | CLONE_VFORK | SIGCHLD});
}

long handle_clone3(struct thread *thread, const uint64_t arguments[6]) {
    struct task_request request = {.number = SYS_clone3};
    const struct clone_args *given = &request.clone3.known;
    if (arguments[1] > sizeof request.clone3)
        return -E2BIG;
    if (guarded_copy(&request.clone3, (const void *)arguments[0], arguments[1]))
        return -EFAULT;
    if (arguments[1] < CLONE_ARGS_SIZE_VER0 || !given->stack != !given->stack_size)
        return -EINVAL;
    request.flags = given->flags;
    request.stack_top = given->stack + given->stack_size;
    request.stack_size = given->stack_size;
    request.arguments[0] = (uintptr_t)&request.clone3;
    request.arguments[1] = arguments[1];
    return start_task(thread, &request);
}

long handle_exit(struct thread *thread, const uint64_t arguments[6]) {
    uint64_t mask;
    uint32_t unused;
    if (!signals_block_all(thread, &mask))
        return SYSCALL_POSTPONED;
    thread_record_name(thread);
    if (thread->is_freed_by_parent)
        release_and_exit(&unused, (int)arguments[0]);
    thread_finish(thread);
    if (__atomic_sub_fetch(&thread_count, 1, __ATOMIC_RELAXED) == 0)
        counters_set_ended(true);
    release_and_exit(&thread->is_free, (int)arguments[0]);
}

long handle_exit_group(struct thread *thread, const uint64_t arguments[6]) {
    thread_record_name(thread);
    counters_set_ended(true);
    long postponed = syscall_pass(thread, arguments);
    counters_set_ended(false);
    return postponed;
}
