/* The ptrace sampler: each thread's CPU timer stops it, and its stack is read before it goes on. */
#include <errno.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/procfs.h"
#include "collect/sample/ptrace/bursts.h"
#include "collect/sample/ptrace/fpe.h"
#include "collect/sample/ptrace/injection_x86_64.h"
#include "collect/sample/ptrace/timers.h"
#include "collect/sample/sampler.h"
#include "collect/sample/wait_kinds_x86_64.h"
#include "collect/sample/waits.h"

enum { TRACE_OPTIONS = TRACE_FAMILY | PTRACE_O_TRACESYSGOOD };

struct tracer {
    struct sampler sampler;
    struct tasks *tasks;
    struct child *child;     /* or NULL */
    struct fpe_counter *fpe; /* or NULL */
    struct stack stack;
    pid_list newborns; /* made by threads with floating-point traps, and perhaps yet to stop */
    bool has_stopped;
    int64_t last_job_stop;
};

static struct sampled_thread *add_thread(struct tracer *tracer, pid_t tid, int64_t birth) {
    struct tasks *tasks = tracer->tasks;
    pid_t pid = (pid_t)procfs_status_field(tid, "Tgid", 10) ?: tid;
    const struct sampled_thread *sibling = pid == tid && birth ? NULL : tasks_find_in(tasks, pid);
    const struct sampled_thread *parent = sibling ?: tasks_find_in(tasks, (pid_t)procfs_status_field(tid, "PPid", 10));
    struct sampled_thread *thread = tasks_add(tasks, pid, tid, birth ? parent : sibling, birth);
    if (!sibling)
        address_space_read_maps(thread->process->space, true);
    thread->needs_timer = !tracer->has_stopped;
    return thread;
}

static void warn_if_privileged(struct tracer *tracer, const struct sampled_thread *thread) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d/exe", thread->tid);
    struct stat file;
    if (geteuid() != 0 && stat(path, &file) == 0 && (file.st_mode & S_ISUID) && file.st_uid != geteuid())
        journal_warn(tracer->tasks->journal, "%s is setuid, and ran without its privileges under ptrace", thread->name);
}

/* The thread is still inside exec, where no call can be injected, so it is made to stop again on its way out. */
static void handle_exec(struct tracer *tracer, pid_t pid) {
    struct sampled_thread *thread = tasks_exec(tracer->tasks, pid, monotonic_now());
    address_space_read_maps(thread->process->space, true);
    warn_if_privileged(tracer, thread);
    thread->needs_timer = !tracer->has_stopped;
    ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
    ptrace(PTRACE_CONT, pid, NULL, 0);
}

static void resume(const struct sampled_thread *thread, int signal) {
    ptrace(thread->burst.is_followed || thread->fpe.is_watched ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid, NULL,
           signal);
}

static bool must_stop_for_timers(const struct sampled_thread *thread) {
    return timers_are_due(thread) && !thread->is_job_stopped;
}

/* Any stop takes the place of one that was asked for. */
static void ask_again(const struct sampled_thread *thread) {
    if (must_stop_for_timers(thread) || thread->burst.is_interrupted)
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
}

static void handle_event_stop(struct tracer *tracer, struct sampled_thread *thread, int signal) {
    pid_t tid = thread->tid;
    bool was_job_stopped = thread->is_job_stopped;
    thread->is_job_stopped = signal != SIGTRAP;
    if (thread->is_job_stopped && !was_job_stopped)
        tracer->last_job_stop = monotonic_now();
    /* A stop by job control interrupts calls natively too. */
    if (!thread->is_job_stopped && !was_job_stopped)
        tracee_hide_interruption(tid);
    bursts_handle_other_stop(tracer->tasks, thread);
    if (!thread->is_job_stopped && timers_are_due(thread))
        timers_update(tracer->tasks, thread);
    if (tracer->fpe)
        fpe_handle_stop(tracer->fpe, thread);
    if (thread->is_job_stopped)
        ptrace(PTRACE_LISTEN, tid, NULL, 0);
    else
        resume(thread, 0);
}

static void take_sample(struct tracer *tracer, struct sampled_thread *thread, const siginfo_t *timer) {
    struct tasks *tasks = tracer->tasks;
    struct thread_snapshot snapshot;
    bool was_in_kernel;
    if (!tasks->is_recording || !tracee_snapshot(thread->tid, &snapshot, &was_in_kernel))
        return;
    int64_t ticks = 1 + (int64_t)timer->si_overrun, cost = bursts_weigh_ticks(tasks, thread, ticks);
    if (cost <= 0)
        return;
    struct sample sample = {monotonic_now() - cost, ticks, .state = was_in_kernel ? STATE_KERNEL : STATE_USER};
    tasks_book_running(tasks, thread, sample, &tracer->stack, &snapshot, EVENT_CPU, cost);
}

static void handle_signal(struct tracer *tracer, struct sampled_thread *thread, int signal) {
    siginfo_t info;
    if (signal == TIMER_SIGNAL && ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) == 0 &&
        is_injected_timer_signal(&info)) {
        take_sample(tracer, thread, &info);
        tracee_hide_interruption(thread->tid);
        bursts_handle_other_stop(tracer->tasks, thread);
        if (timers_are_due(thread))
            timers_update(tracer->tasks, thread);
        if (tracer->fpe)
            fpe_handle_stop(tracer->fpe, thread);
        signal = 0;
    } else if (signal == SIGFPE && tracer->fpe) {
        signal = fpe_handle_signal(tracer->fpe, thread);
        if (signal < 0)
            return;
        if (signal && tracee_ignores(thread->tid, signal))
            tracee_hide_interruption(thread->tid);
        ask_again(thread);
    } else if (signal != SIGCONT && tracee_ignores(thread->tid, signal)) {
        tracee_hide_interruption(thread->tid);
    }
    thread->burst.is_in_syscall = false;
    thread->fpe.has_had_signal |= signal != 0;
    resume(thread, signal);
}

/* The stop at a call's exit takes the place of one that was asked for, to delete timers, and may have cut the call.
 * A thread that is followed no further needs its timer back. */
static void handle_followed_call(struct tracer *tracer, struct sampled_thread *thread) {
    bursts_handle_syscall_stop(tracer->tasks, thread);
    thread->needs_timer = !thread->burst.is_followed && !tracer->has_stopped;
    if ((tracer->has_stopped || thread->needs_timer) && !thread->burst.is_in_syscall)
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
}

static void handle_syscall_stop(struct tracer *tracer, struct sampled_thread *thread) {
    bool is_followed = thread->burst.is_followed;
    if (is_followed)
        handle_followed_call(tracer, thread);
    if (tracer->fpe && fpe_handle_syscall_stop(tracer->fpe, thread) && !is_followed)
        ask_again(thread);
}

static bool is_yet_to_stop(const struct tracer *tracer, pid_t tid) {
    return !tasks_find(tracer->tasks, tid) && (pid_t)procfs_status_field(tid, "TracerPid", 10) == getpid();
}

static void forget_grown_newborns(struct tracer *tracer) {
    pid_list *newborns = &tracer->newborns;
    for (size_t i = newborns->count; i-- > 0;)
        if (!is_yet_to_stop(tracer, newborns->items[i]))
            newborns->items[i] = newborns->items[--newborns->count];
}

/* It inherits the traps, so tacho must not leave before its first stop. */
static void note_newborn(struct tracer *tracer, pid_t parent) {
    unsigned long tid;
    forget_grown_newborns(tracer);
    if (ptrace(PTRACE_GETEVENTMSG, parent, NULL, &tid) == 0)
        array_push(&tracer->newborns, (pid_t)tid);
}

static void handle_stop(struct tracer *tracer, pid_t tid, int status) {
    int64_t start = monotonic_now();
    int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC) {
        handle_exec(tracer, tid);
        return;
    }
    struct sampled_thread *thread = tasks_find(tracer->tasks, tid) ?: add_thread(tracer, tid, start);
    bool is_syscall = WSTOPSIG(status) == (SIGTRAP | 0x80);
    if (is_syscall)
        handle_syscall_stop(tracer, thread);
    if (event && event != PTRACE_EVENT_STOP && thread->fpe.unit.armed)
        note_newborn(tracer, tid);
    if (event == PTRACE_EVENT_STOP)
        handle_event_stop(tracer, thread, WSTOPSIG(status));
    else if (event || is_syscall)
        resume(thread, 0);
    else
        handle_signal(tracer, thread, WSTOPSIG(status));
    thread->held += thread->is_job_stopped ? 0 : monotonic_now() - start;
}

/* Until the thread is reaped, its last figures can be read. */
static void handle_end(struct tracer *tracer, pid_t tid) {
    struct sampled_thread *thread = tasks_find(tracer->tasks, tid);
    if (thread) {
        waits_read_clocks(tracer->tasks, thread);
        tasks_reread_name(tracer->tasks, thread);
        timers_retire(thread);
        if (tracer->fpe)
            fpe_handle_end(tracer->fpe, thread);
        tasks_remove(tracer->tasks, thread);
    }
    if (tracer->child && tid == tracer->child->pid)
        child_reap(tracer->child);
    else
        waitpid(tid, NULL, __WALL | WNOHANG);
}

/* No traced thread can handle a signal once tacho has stopped, so all get some time to stop first. */
static void follow_job_stop(struct tracer *tracer) {
    enum { PATIENCE = 500 * MILLISECOND };
    if (!tracer->child || !tracer->child->stop_signal)
        return;
    bool has_child_stopped = false, have_all_stopped = true;
    array_for_each (thread, &tracer->tasks->threads) {
        has_child_stopped |= (*thread)->is_job_stopped && (*thread)->process->pid == tracer->child->pid;
        have_all_stopped &= (*thread)->is_job_stopped;
    }
    if (has_child_stopped && (have_all_stopped || monotonic_now() - tracer->last_job_stop > PATIENCE))
        child_follow_stop(tracer->child);
}

/* The kernel forgets the signal of a stop that has been waited for, so the program would lose it if tacho were killed.
 * Such a stop ends all the same when its thread is resumed. */
static bool take_stop(const siginfo_t *change, int *status) {
    *status = W_STOPCODE(change->si_status);
    return change->si_status < NSIG ||
           (waitpid(change->si_pid, status, __WALL | WNOHANG) == change->si_pid && WIFSTOPPED(*status));
}

static void attend(struct sampler *sampler) {
    /* A storm of stops must not keep the recorder from its other work. */
    enum { MOST_STOPS = 256 };
    struct tracer *tracer = (struct tracer *)sampler;
    for (int round = 0; round < MOST_STOPS; round++) {
        siginfo_t change = {0};
        int status;
        if (waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !change.si_pid) {
            follow_job_stop(tracer);
            return;
        }
        if (change.si_code != CLD_TRAPPED && change.si_code != CLD_STOPPED)
            handle_end(tracer, change.si_pid);
        else if (take_stop(&change, &status))
            handle_stop(tracer, change.si_pid, status);
    }
    (void)raise(SIGCHLD);
}

/* How little a stop would disturb the thread. The kernel restarts sleeps and locks exactly; a poll may start its
 * timeout again, a running thread may be entering any call, and a transfer may be cut short. */
static int tolerance_of(const struct sampled_thread *thread) {
    char text[256];
    if (procfs_state(thread->process->pid, thread->tid) == 'Z' ||
        procfs_read(thread->process->pid, thread->tid, "syscall", text, sizeof text) <= 0)
        return 0;
    if (text[0] == 'r')
        return 3;
    enum thread_state kind =
        wait_kind(strtol(text, NULL, 10), address_space_is_32_bit(thread->process->space), STATE_SLEEP);
    return kind == STATE_IO ? 1 : kind == STATE_POLL ? 2 : 4;
}

/* Stops one thread of each process whose timers are due. Returns whether there was any. */
static bool interrupt_for_timers(struct tracer *tracer) {
    CLEANUP_MAP struct map best_by_pid = {0};
    CLEANUP_ARRAY ARRAY(struct candidate {
        pid_t tid;
        int tolerance;
    }) best = {0};
    array_for_each (thread, &tracer->tasks->threads) {
        if (!timers_are_due(*thread) || (*thread)->is_job_stopped)
            continue;
        struct candidate candidate = {(*thread)->tid, tolerance_of(*thread)};
        uint32_t index = map_get_or_set(&best_by_pid, (uint64_t)(*thread)->process->pid, (uint32_t)best.count);
        if (index >= best.count)
            array_push(&best, candidate);
        else if (candidate.tolerance > best.items[index].tolerance)
            best.items[index] = candidate;
    }
    array_for_each (candidate, &best)
        ptrace(PTRACE_INTERRUPT, candidate->tid, NULL, NULL);
    return best.count;
}

static bool has_timers_due(const struct tracer *tracer) {
    array_for_each (thread, &tracer->tasks->threads)
        if (must_stop_for_timers(*thread))
            return true;
    return false;
}

static void wait_for_timers(struct tracer *tracer, int milliseconds) {
    for (attend(&tracer->sampler); milliseconds > 0 && has_timers_due(tracer); milliseconds--) {
        poll(NULL, 0, 1);
        attend(&tracer->sampler);
    }
}

/* Each thread has floating-point traps of its own. It is asked again and again, since any other stop takes the place of
 * one that was asked for. */
static void remove_traps(struct tracer *tracer) {
    enum { MOST_MILLISECONDS = 5000 };
    for (int round = 0; round < MOST_MILLISECONDS; round++) {
        forget_grown_newborns(tracer);
        bool has_traps = tracer->newborns.count;
        array_for_each (thread, &tracer->tasks->threads)
            has_traps |= (*thread)->fpe.unit.armed && ptrace(PTRACE_INTERRUPT, (*thread)->tid, NULL, NULL) == 0 &&
                         procfs_state((*thread)->process->pid, (*thread)->tid) != 'Z';
        if (!has_traps)
            return;
        poll(NULL, 0, 1);
        attend(&tracer->sampler);
    }
}

/* Threads stay traced until tacho ends, when the kernel lets them go without stopping them. */
static void stop(struct sampler *sampler) {
    struct tracer *tracer = (struct tracer *)sampler;
    tracer->has_stopped = true;
    if (tracer->fpe)
        fpe_counter_stop(tracer->fpe);
    array_for_each (thread, &tracer->tasks->threads)
        timers_retire(*thread);
    /* A busy process stops by itself for its next sample, which disturbs nothing. */
    wait_for_timers(tracer, 20);
    remove_traps(tracer);
    if (interrupt_for_timers(tracer))
        wait_for_timers(tracer, 1000);
    poll(NULL, 0, tracer->tasks->threads.count ? 2 : 0);
    attend(sampler);
}

static void look(struct sampler *sampler) {
    attend(sampler);
    bursts_look(((struct tracer *)sampler)->tasks);
}

static void destroy(struct sampler *sampler) {
    array_deinit(&((struct tracer *)sampler)->stack.frames);
    array_deinit(&((struct tracer *)sampler)->newborns);
    fpe_counter_destroy(((struct tracer *)sampler)->fpe);
    free(sampler);
}

/* Yama's scope of 1 never refuses a child, so then the cause is another. */
static struct error *explain_refusal(pid_t pid, bool is_child, int errnum) {
    long scope = procfs_setting("kernel/yama/ptrace_scope", 0);
    if (procfs_status_field(pid, "TracerPid", 10))
        return error_create("process %d is being traced already; detach the debugger", pid);
    if (scope > (is_child ? 1 : 0))
        return error_create("ptrace is refused, because kernel.yama.ptrace_scope is %ld; %s", scope,
                            scope == 1 ? "start the program under tacho" : "an administrator can set it to 1");
    return error_from_errno(errnum, "ptrace is refused (Docker needs --cap-add SYS_PTRACE)");
}

/* A thread born to a traced one is traced from birth. Others need another pass. */
static struct error *attach(struct tracer *tracer, pid_t pid) {
    for (bool has_found_more = true; has_found_more;) {
        CLEANUP_ARRAY pid_list threads = procfs_threads(pid);
        has_found_more = false;
        array_for_each (tid, &threads) {
            if (tasks_find(tracer->tasks, *tid))
                continue;
            if (ptrace(PTRACE_SEIZE, *tid, NULL, TRACE_OPTIONS) == 0) {
                add_thread(tracer, *tid, 0);
                has_found_more = true;
            } else if (!tasks_find_in(tracer->tasks, pid) && errno == EPERM && procfs_state(pid, *tid) != 'Z') {
                return explain_refusal(pid, false, EPERM);
            }
        }
    }
    return NULL;
}

/* While tacho is stopped, each traced thread would stand still from its next sample on. */
static void refuse_to_stop(void) {
    (void)signal(SIGTSTP, SIG_IGN);
    (void)signal(SIGTTIN, SIG_IGN);
    (void)signal(SIGTTOU, SIG_IGN);
}

struct error *ptrace_sampler_create(struct tasks *tasks, const struct record_request *request, struct child *child,
                                    struct sampler **created) {
    CLEANUP_FREE struct tracer *tracer = must_malloc(sizeof *tracer);
    *tracer = (struct tracer){{"ptrace", SECOND, attend, stop, destroy, .look = look}, .tasks = tasks, .child = child};
    /* CPU timers are checked at the scheduler's tick, which is the resolution of the coarse clocks. */
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    tasks->interval = tasks->interval > tick.tv_nsec ? tasks->interval : tick.tv_nsec;
    tasks->sees_kernel = tasks->is_tracing = true;

    if (child && ptrace(PTRACE_SEIZE, child->pid, NULL, TRACE_OPTIONS) != 0)
        return explain_refusal(child->pid, true, errno);
    if (child)
        child->is_traced = true;
    else
        refuse_to_stop();
    array_for_each (pid, &request->pids)
        TRY(attach(tracer, *pid));
    interrupt_for_timers(tracer);
    tracer->fpe = request->counts_exceptions ? fpe_counter_create(tasks, request->exception_limit) : NULL;
    *created = &TAKE(tracer)->sampler;
    return NULL;
}
