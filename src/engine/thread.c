#include "engine/thread.h"

#include "engine/cache/code.h"
#include "engine/calls/shadow_stack.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/memory.h"
#include "engine/signals/signals.h"
#include "engine/simulate/state.h"
#include "engine/switches.h"

#include <asm/prctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    SIGNAL_STACK_SIZE = 64 << 10,
    ENGINE_STACK_SIZE = 64 << 10,
    /* Later threads take over the counters of ended ones, so that memory does not follow the length of the run. */
    THREADS_KEPT_APART = 64,
};

static struct process image_process = {.channel = -1, .executable = -1};
static struct thread *threads;
static unsigned threads_started;

void thread_bootstrap(void) {
    static struct thread first;
    first.context.thread = &first;
    first.process = &image_process;
    first.tid = (int)LINUX(SYS_gettid);
    first.in_engine = true;
    LINUX(SYS_arch_prctl, ARCH_SET_GS, &first);
}

/* A frame takes 16 bytes, and a call at least 8 of the program's stack. The main stack can be enlarged later, and other
 * stacks may be of unknown size, which is 0. */
static size_t shadow_stack_size(size_t stack_size) {
    size_t usual = counters_capacity() * 16, least = 64 << 10;
    size_t most =
        !threads || counters_capacity() >= ENGINE_FULL_CAPACITY ? counters_capacity() * 128 : counters_capacity() * 4;
    size_t wanted = stack_size > most / 2 ? most : page_up(2 * stack_size);
    if (wanted < usual && (!stack_size || !threads))
        wanted = usual < most ? usual : most;
    return wanted < least ? least : wanted;
}

static size_t memory_size_for(size_t stack_size) {
    return SHADOW_STACK_GUARD_SIZE + shadow_stack_size(stack_size) + SIGNAL_STACK_SIZE + ENGINE_STACK_SIZE +
           simulation.end;
}

static struct thread *allocate_thread(size_t stack_size) {
    size_t size = memory_size_for(stack_size);
    char *memory = memory_try_to_reserve(size, PROT_READ | PROT_WRITE);
    if (!memory)
        return NULL;
    LINUX(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
    LINUX(SYS_mprotect, memory, SHADOW_STACK_GUARD_SIZE, PROT_NONE);
    char *shadow_base = memory + SHADOW_STACK_GUARD_SIZE + shadow_stack_size(stack_size);
    struct thread *thread = (struct thread *)(shadow_base + SIGNAL_STACK_SIZE + ENGINE_STACK_SIZE);
    thread->memory = memory;
    thread->memory_size = size;
    thread->shadow_base = (struct frame *)shadow_base;
    thread->next = threads;
    threads = thread;
    return thread;
}

static struct thread *find_free_thread(size_t stack_size) {
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (__atomic_load_n(&thread->is_free, __ATOMIC_ACQUIRE) && thread->memory_size >= memory_size_for(stack_size))
            return thread;
    return NULL;
}

static void start_counting(struct thread *thread, int counter_file) {
    counters_map_file(thread_counters(thread), engine_counter_file_size(counters_capacity()), counter_file);
    thread_header(thread)->total = ENGINE_TOTAL_BIAS;
    for (int event = 0; event < ENGINE_EVENTS; event++)
        thread_header(thread)->totals[event] = ENGINE_TOTAL_BIAS;
    thread->has_reusable_counters = ++threads_started > THREADS_KEPT_APART;
}

static int ask_for_counter_file(void) {
    struct channel_answer answer;
    int error = channel_ask(&(struct engine_request){.kind = ENGINE_THREAD}, -1, 1, &answer);
    if (error)
        channel_tell(ENGINE_WARNING, -error, "a thread was not counted");
    return error ? -1 : answer.descriptors[0];
}

struct thread *thread_create(size_t stack_size) {
    struct thread *thread = find_free_thread(stack_size);
    if (!thread && !(thread = allocate_thread(stack_size)))
        return NULL;
    if (!thread->has_reusable_counters)
        start_counting(thread, ask_for_counter_file());
    thread->is_free = false;
    thread->context = (struct context){
        .total = is_total_a_clock() ? 0 : thread_header(thread)->total,
        .engine_stack = (uintptr_t)thread,
        .exit = EXIT_NONE,
        .shadow_top = thread->shadow_base,
        .thread = thread,
        .gs_base = current_thread()->context.gs_base,
    };
    switches_begin(thread);
    simulation_clear(thread);
    thread->process = current_process();
    thread->in_engine = true;
    thread->at_boundary = true;
    thread->signals = (struct thread_signals){.alternate_stack.ss_flags = SS_DISABLE};
    return thread;
}

static void introduce(struct thread *thread) {
    struct engine_thread_header *header = thread_header(thread);
    header->pid = (int)LINUX(SYS_getpid);
    header->tid = thread->tid = (int)LINUX(SYS_gettid);
    header->thread_count++;
    LINUX(SYS_arch_prctl, ARCH_GET_FS, &thread->context.fs_base);
    header->switches = thread->switches;
    thread_record_name(thread);
    thread_set_settled(thread, false);
}

void thread_begin(struct thread *thread) {
    LINUX(SYS_arch_prctl, ARCH_SET_GS, thread);
    LINUX(SYS_sigaltstack, &((stack_t){.ss_sp = thread->shadow_base, .ss_size = SIGNAL_STACK_SIZE}), NULL);
    introduce(thread);
    if (thread->process == &thread->own_process)
        signals_install_fault_handlers(thread->process);
    signals_set_program_mask(thread, thread->signals.interrupted_mask);
    run_from_context();
}

void thread_set_settled(struct thread *thread, bool is_settled) {
    struct engine_thread_header *header = thread_header(thread);
    header->total = *thread_total(thread, ENGINE_IR);
    __atomic_store_n(&header->is_settled, is_settled, __ATOMIC_RELEASE);
}

void thread_record_name(struct thread *thread) {
    LINUX(SYS_prctl, PR_GET_NAME, thread_header(thread)->name);
}

struct thread *threads_first(void) {
    return threads;
}

void thread_interrupt_others(const struct thread *thread) {
    for (struct thread *other = threads; other; other = other->next)
        if (other != thread && !other->is_free &&
            !__atomic_exchange_n(&other->context.interrupted, true, __ATOMIC_SEQ_CST))
            counters_arm_trap(other);
}

void thread_finish(struct thread *thread) {
    shadow_stack_close_all(thread);
    thread_set_settled(thread, true);
    if (thread->exec_scratch)
        memory_release(thread->exec_scratch, thread->exec_scratch_size);
    thread->exec_scratch = NULL;
}

void thread_abandon(struct thread *thread) {
    thread->has_reusable_counters = false;
}

void thread_survive_fork(struct thread *thread, int counter_file) {
    image_process = *thread->process;
    image_process.is_traced = false;
    thread->process = &image_process;
    for (struct thread *other = threads, *next; other; other = next) {
        next = other->next;
        if (other != thread)
            memory_release(other->memory, other->memory_size);
    }
    threads = thread;
    thread->next = NULL;
    threads_started = 0;
    start_counting(thread, counter_file);
    *thread_total(thread, ENGINE_IR) = ENGINE_TOTAL_BIAS;
    introduce(thread);
    shadow_stack_reopen(thread);
}
