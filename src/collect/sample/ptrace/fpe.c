#include "collect/sample/ptrace/fpe.h"

#include <string.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/procfs.h"
#include "collect/sample/object_cache.h"
#include "collect/sample/ptrace/sigfpe.h"
#include "collect/sample/ptrace/timers.h"
#include "collect/sample/ptrace/trap_remover.h"

enum {
    /* Traps that are taken whatever they cost: the first of each kind, and then a site's first few. */
    USUAL_FREE_OF_KIND = 2000,
    FREE_AT_SITE = 100,
    FREE_AT_ALL_SITES = 2000,
    /* Beyond those, traps get a fifth of the run. tacho times only half of one: not its first stop, nor the resumption.
     */
    TIMED_SHARE = 10,
    /* A thread's first system calls are watched, since that is when it sets up its signals. So that many short threads
     * stay cheap, the run has a limit too, which grows with time. */
    WATCHED_IN_FIRST_THREAD = 300,
    WATCHED_IN_OTHER_THREAD = 30,
    WATCHED_IN_RUN = 2000,
    TIME_PER_WATCHED_CALL = 10 * MILLISECOND,
};

/* An instruction that has trapped. */
struct site {
    int64_t traps;
    bool can_give_nan;
    bool is_echo; /* it raises again what has been counted already */
};

struct fpe_counter {
    struct tasks *tasks;
    struct trap_remover remover;
    struct stack stack;
    struct interner site_keys;
    ARRAY(struct site) sites;
    int64_t free_of_kind[FPE_KINDS], free_at_sites; /* how many are left */
    int64_t time_spent;
    int64_t watched_calls;
    unsigned capped, missed; /* the kinds that have had their warning */
    bool has_seen_gap, has_stopped;
};

struct fpe_counter *fpe_counter_create(struct tasks *tasks, int64_t limit) {
    struct fpe_counter *counter = must_calloc(1, sizeof *counter);
    counter->tasks = tasks;
    trap_remover_init(&counter->remover);
    for (int kind = 0; kind < FPE_KINDS; kind++)
        counter->free_of_kind[kind] = limit ?: USUAL_FREE_OF_KIND;
    counter->free_at_sites = FREE_AT_ALL_SITES;
    return counter;
}

void fpe_counter_destroy(struct fpe_counter *counter) {
    if (!counter)
        return;
    trap_remover_deinit(&counter->remover);
    array_deinit(&counter->stack.frames);
    interner_deinit(&counter->site_keys);
    array_deinit(&counter->sites);
    free(counter);
}

void fpe_counter_stop(struct fpe_counter *counter) {
    counter->has_stopped = true;
}

static int64_t run_time(const struct fpe_counter *counter) {
    return monotonic_now() - counter->tasks->start;
}

static bool has_time(const struct fpe_counter *counter) {
    return counter->time_spent < run_time(counter) / TIMED_SHARE;
}

static void warn_once(struct fpe_counter *counter, unsigned *warned, unsigned kinds, const char *reason) {
    for (int kind = 0; kind < FPE_KINDS; kind++)
        if ((kinds & ~*warned) >> kind & 1)
            journal_warn(counter->tasks->journal, FPE_LOWER_BOUND_WARNING ": %s", fpe_events[kind].description, reason);
    *warned |= kinds;
}

static unsigned wanted_kinds(const struct fpe_counter *counter, const struct sampled_thread *thread) {
    return counter->tasks->is_recording && !counter->has_stopped ? ALL_KINDS & ~thread->fpe.paused : 0;
}

/* Every signal handler starts with the traps off and its flags clear, and few compute anything. */
static void arm(struct fpe_counter *counter, struct sampled_thread *thread, unsigned kinds) {
    struct float_gap gap = float_unit_arm(&thread->fpe.unit, thread->tid, kinds);
    bool may_be_in_handler = thread->fpe.has_had_signal;
    thread->fpe.has_had_signal = false;
    if (!counter->tasks->is_recording)
        return;
    warn_once(counter, &counter->missed, gap.unseen & ~counter->capped,
              "the program turned tacho's traps off for a moment, as fesetenv and signal handlers do");
    if (may_be_in_handler || counter->has_seen_gap || !(gap.masked & ~counter->capped & ~counter->missed))
        return;
    counter->has_seen_gap = true;
    journal_warn(counter->tasks->journal,
                 "%s turned tacho's traps off for a moment, as fesetenv does; any floating-point "
                 "exception whose flag it cleared meanwhile is not counted",
                 thread->name);
}

/* The program may have masked the exceptions, and any pause is over: the thread may have left the capped line. */
static void rearm(struct fpe_counter *counter, struct sampled_thread *thread) {
    thread->fpe.paused = 0;
    thread->fpe.holds_sigfpe = thread->fpe.holds_sigfpe && tracee_has_pending(thread->tid, SIGFPE);
    arm(counter, thread, thread->fpe.holds_sigfpe ? 0 : wanted_kinds(counter, thread));
}

static bool may_watch(const struct fpe_counter *counter, const struct sampled_thread *thread) {
    int most = thread->tid == thread->process->pid ? WATCHED_IN_FIRST_THREAD : WATCHED_IN_OTHER_THREAD;
    return !counter->has_stopped && thread->fpe.watched_calls < most &&
           counter->watched_calls < WATCHED_IN_RUN + run_time(counter) / TIME_PER_WATCHED_CALL;
}

static bool is_supported(struct fpe_counter *counter, const struct sampled_thread *thread) {
    if (!address_space_is_32_bit(thread->process->space))
        return true;
    journal_warn(counter->tasks->journal, "%s is a 32-bit program, so its floating-point exceptions are not counted",
                 thread->name);
    return false;
}

void fpe_handle_stop(struct fpe_counter *counter, struct sampled_thread *thread) {
    bool is_first = !thread->fpe.has_begun;
    thread->fpe.has_begun = true;
    if (is_first)
        thread->fpe.is_counted = is_supported(counter, thread);
    if (is_first && thread->tid == thread->process->pid)
        trap_remover_add(&counter->remover, thread->tid);
    if (!thread->fpe.is_counted || (thread->fpe.unit.armed && sigfpe_is_imminent(thread->tid)))
        return;
    rearm(counter, thread);
    if (!thread->is_job_stopped && !counter->has_stopped)
        sigfpe_look(counter->tasks, thread);
    if (is_first)
        thread->fpe.is_watched = may_watch(counter, thread);
}

void fpe_handle_end(struct fpe_counter *counter, const struct sampled_thread *thread) {
    if (thread->tid == thread->process->pid)
        trap_remover_forget(&counter->remover, thread->tid);
}

/* Inside a call the traps are off, so that a thread which sleeps there can be left at any time. */
static void enter_call(struct fpe_counter *counter, struct sampled_thread *thread, const struct system_call *call) {
    arm(counter, thread, 0);
    sigfpe_enter_call(thread, call);
}

static void leave_call(struct fpe_counter *counter, struct sampled_thread *thread, const struct system_call *call) {
    sigfpe_leave_call(thread, call);
    rearm(counter, thread);
    counter->watched_calls += thread->fpe.is_watched;
    thread->fpe.watched_calls += thread->fpe.is_watched;
    thread->fpe.is_watched &= may_watch(counter, thread);
}

/* A timer that expires at the stop for a call's entry would cut the call short. */
static bool must_postpone_call(const struct sampled_thread *thread) {
    return !thread->burst.is_followed && !(thread->fpe.signal_mask & signal_bit(TIMER_SIGNAL)) &&
           tracee_has_pending(thread->tid, TIMER_SIGNAL) && !procfs_has_own_seccomp_filter(thread->tid);
}

bool fpe_handle_syscall_stop(struct fpe_counter *counter, struct sampled_thread *thread) {
    struct system_call call = {.is_entry = true};
    if (!thread->fpe.is_counted || !tracee_system_call(thread->tid, &call)) {
        thread->fpe.is_watched = false;
    } else if (!call.is_entry) {
        leave_call(counter, thread, &call);
    } else if (must_postpone_call(thread)) {
        postpone_system_call(thread->tid, &thread->process->injection_site);
        return true;
    } else {
        enter_call(counter, thread, &call);
    }
    return !call.is_entry;
}

/* When a Fortran procedure that uses the IEEE modules returns, libgfortran raises its exceptions again. */
static bool is_in_fortran_runtime(struct catalog *catalog, struct stack_frame frame) {
    const struct binary *binary = catalog_binary(catalog, frame.object);
    const struct code_range *range = binary ? function_map_find(binary_functions(binary), frame.address) : NULL;
    return range && (strstr(basename(binary_path(binary)), "libgfortran") ||
                     strstr(function_map_symbol(binary_functions(binary), range->function), "_gfortran"));
}

static struct site *find_site(struct fpe_counter *counter, const struct thread_snapshot *snapshot) {
    struct stack_frame frame = counter->stack.frames.items[0];
    const uint64_t key[] = {frame.object, frame.address};
    size_t id = interner_add(&counter->site_keys, key, sizeof key);
    if (id == counter->sites.count) {
        struct float_instruction instruction = float_instruction_at(snapshot->tid, snapshot->registers[DWARF_RIP]);
        bool is_echo = instruction.only_sets_flags && is_in_fortran_runtime(counter->tasks->objects->catalog, frame);
        array_push(&counter->sites, (struct site){0, instruction.can_give_nan, is_echo});
    }
    return &counter->sites.items[id];
}

static void book(struct fpe_counter *counter, struct sampled_thread *thread, int64_t time, unsigned events) {
    for (int event = 0; event < FPE_EVENTS; event++)
        if (events >> event & 1)
            tasks_book(counter->tasks, thread, (struct sample){time, 1, .state = STATE_USER}, &counter->stack,
                       FIRST_FPE_EVENT + event, 1);
}

static bool take_free_trap(struct fpe_counter *counter, struct site *site, unsigned kinds) {
    bool is_free = false;
    for (int kind = 0; kind < FPE_KINDS; kind++)
        is_free |= (kinds >> kind & 1) && counter->free_of_kind[kind]-- > 0;
    site->traps++;
    return is_free || (site->traps <= FREE_AT_SITE && counter->free_at_sites-- > 0);
}

/* The processor cannot mask one instruction, so the cap holds for the kinds in the whole thread, up to its next stop.
 */
static void count_trap(struct fpe_counter *counter, struct sampled_thread *thread, struct site *site,
                       struct float_step step, int64_t start) {
    unsigned events = site->is_echo ? 0 : step.raised, kinds = step.raised ?: 1 << FPE_EVENT_UNDERFLOW;
    if (site->can_give_nan && events >> FPE_EVENT_INVALID & 1)
        events |= 1 << FPE_EVENT_NAN;
    counter->time_spent += monotonic_now() - start;
    if (!step.signal && !take_free_trap(counter, site, kinds) && !has_time(counter)) {
        events |= 1 << FPE_EVENT_CAPPED;
        thread->fpe.paused |= kinds;
        arm(counter, thread, wanted_kinds(counter, thread));
        warn_once(counter, &counter->capped, kinds, "there were too many to count quickly; --fpe-limit counts more");
    }
    book(counter, thread, start, events);
}

static int handle_trap(struct fpe_counter *counter, struct sampled_thread *thread) {
    struct tasks *tasks = counter->tasks;
    int64_t start = monotonic_now();
    struct thread_snapshot snapshot;
    bool was_in_kernel;
    if (!tracee_snapshot(thread->tid, &snapshot, &was_in_kernel))
        return -1;
    counter->stack.frames.count = 0;
    tasks_unwind(tasks, thread, &snapshot, &counter->stack);
    struct site *site = find_site(counter, &snapshot);

    bool has_lost_action = sigfpe_restore_mask(tasks, thread);
    struct float_step step = float_unit_step(&thread->fpe.unit, thread->tid, wanted_kinds(counter, thread));
    /* A trap of the program's own resets the action natively too. */
    if (has_lost_action && step.signal >= 0 && step.signal != SIGFPE &&
        sigfpe_restore_action(tasks, thread, step.signal))
        step.signal = 0;
    if (tasks->is_recording && step.signal >= 0)
        count_trap(counter, thread, site, step, start);
    return step.signal == SIGFPE ? sigfpe_deliver(tasks, thread) : step.signal;
}

/* The signal goes back to wait. The instruction would force it out again, so it runs with the traps off. */
static int put_signal_back(struct fpe_counter *counter, struct sampled_thread *thread) {
    thread->fpe.holds_sigfpe = true;
    arm(counter, thread, 0);
    warn_once(counter, &counter->missed, ALL_KINDS, "they cannot be counted while a blocked SIGFPE is pending");
    bool has_lost_action = sigfpe_restore_mask(counter->tasks, thread);
    return has_lost_action && sigfpe_restore_action(counter->tasks, thread, SIGFPE) ? 0 : SIGFPE;
}

int fpe_handle_signal(struct fpe_counter *counter, struct sampled_thread *thread) {
    siginfo_t info;
    if (!thread->fpe.is_counted || ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) != 0)
        return SIGFPE;
    if (is_float_trap(&info))
        return handle_trap(counter, thread);
    if (info.si_code <= 0 && sigfpe_was_forced_out(thread))
        return put_signal_back(counter, thread);
    return sigfpe_deliver(counter->tasks, thread);
}
