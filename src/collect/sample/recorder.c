#include "collect/sample/recorder.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/calls/counter.h"
#include "collect/sample/waits.h"

enum {
    MEAN_LOOK_INTERVAL = 5 * MILLISECOND,
    /* On a full machine each look takes a processor from the program, so one that only computes gets fewer. */
    CALM_LOOK_INTERVAL = 10 * MILLISECOND,
    CALM_AFTER = 100 * MILLISECOND,
    /* With many threads the looks get rarer, to stay under a twentieth of a processor. */
    LOOK_COST_FACTOR = 20,
    FLUSH_INTERVAL = 400 * MILLISECOND,
    NAMING_INTERVAL = 50 * MILLISECOND,
    USAGE_INTERVAL = 40 * MILLISECOND,
};

/* The first naming costs about 0.1 s. A program that uses every processor pays that only once it is a small share. */
static const int64_t postpone_naming_for = 10 * SECOND;

struct schedule {
    int64_t last_look, next_look, next_flush, next_usage;
    int64_t last_naming, cpu_at_last_naming;
    int processors;
    int64_t look_cost; /* a running mean */
    unsigned short seed[3];
};

static int64_t earliest(int64_t left, int64_t right) {
    return left < right ? left : right;
}

/* CPU time that the clocks have shown and no sample has is booked as missing, so every sample from before the last
 * reading of the clocks comes first. Many can be waiting after a stall. */
static void settle_all(struct recorder *recorder, bool is_last) {
    struct tasks *tasks = recorder->tasks;
    recorder->sampler->attend(recorder->sampler);
    array_for_each (thread, &tasks->threads) {
        /* perf reports renaming, but ptrace does not. */
        if (tasks->is_tracing && monotonic_now() - (*thread)->last_change < 2L * FLUSH_INTERVAL)
            tasks_reread_name(tasks, *thread);
        waits_settle(tasks, *thread, is_last);
    }
    if (tasks->counter)
        call_counter_settle(tasks->counter, is_last);
}

static void observe_waits(struct recorder *recorder, struct schedule *schedule) {
    int64_t now = monotonic_now(), gap = now - schedule->last_look;
    waits_observe(recorder->tasks, gap, earliest(gap, now - schedule->next_look));
    schedule->last_look = now;
}

static void catch_up(struct recorder *recorder, struct schedule *schedule) {
    recorder->sampler->attend(recorder->sampler);
    observe_waits(recorder, schedule);
}

static int64_t thread_cpu_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return nanoseconds_of(time);
}

/* At random times, so as not to keep step with the program. */
static void look(struct recorder *recorder, struct schedule *schedule) {
    int64_t now = monotonic_now(), before = thread_cpu_time();
    observe_waits(recorder, schedule);
    /* The first look at a library reads its tables, which says nothing about the next look. */
    int64_t cost = earliest(thread_cpu_time() - before, 20000 * (int64_t)recorder->tasks->threads.count);
    schedule->look_cost += (cost - schedule->look_cost) / 8;
    int64_t mean = schedule->look_cost * LOOK_COST_FACTOR;
    bool is_calm = !recorder->sampler->look && now - recorder->tasks->last_stir > CALM_AFTER;
    int64_t least = is_calm ? CALM_LOOK_INTERVAL : MEAN_LOOK_INTERVAL;
    mean = mean > least ? earliest(mean, FLUSH_INTERVAL / 2) : least;
    if (recorder->sampler->look)
        recorder->sampler->look(recorder->sampler);
    schedule->next_look = now + mean / 2 + nrand48(schedule->seed) % mean;
}

static void keep_journal(struct recorder *recorder, struct schedule *schedule) {
    struct tasks *tasks = recorder->tasks;
    int64_t now = monotonic_now(), span = now - schedule->last_naming;
    if (span < NAMING_INTERVAL)
        return;
    bool is_busy = tasks->cpu_used - schedule->cpu_at_last_naming > span * schedule->processors - span / 2;
    schedule->last_naming = now;
    schedule->cpu_at_last_naming = tasks->cpu_used;
    if (now >= schedule->next_flush) {
        settle_all(recorder, false);
        if (is_busy && now - tasks->start < postpone_naming_for)
            journal_draft(tasks->journal);
        else
            journal_flush(tasks->journal);
        schedule->next_flush = now + FLUSH_INTERVAL;
    } else if (!is_busy) {
        journal_name(tasks->journal);
    }
}

static int usable_processors(void) {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : CPU_SETSIZE;
}

static void observe_usage(struct recorder *recorder) {
    array_for_each (thread, &recorder->tasks->threads)
        if (recorder->child && (*thread)->tid == (*thread)->process->pid &&
            monotonic_now() - (*thread)->last_change < FLUSH_INTERVAL)
            usage_meter_observe(recorder->meter, (*thread)->tid);
    array_for_each (pid, &recorder->request->pids)
        usage_meter_observe(recorder->meter, *pid);
}

static int64_t start_time(const struct recorder *recorder) {
    return recorder->tasks->start + recorder->request->delay;
}

static int64_t end_time(const struct recorder *recorder) {
    return recorder->request->duration ? start_time(recorder) + recorder->request->duration : INT64_MAX;
}

static void set_recording(struct recorder *recorder, struct schedule *schedule, bool is_recording) {
    struct tasks *tasks = recorder->tasks;
    if (is_recording == tasks->is_recording)
        return;
    catch_up(recorder, schedule);
    if (is_recording && tasks->counter)
        call_counter_settle(tasks->counter, true);
    if (is_recording) {
        waits_restart(tasks);
    } else {
        settle_all(recorder, true);
        journal_flush(tasks->journal);
    }
    tasks->is_recording = is_recording;
}

static void stop_sampling(struct recorder *recorder, struct schedule *schedule) {
    if (recorder->has_stopped)
        return;
    set_recording(recorder, schedule, false);
    observe_usage(recorder);
    recorder->sampler->stop(recorder->sampler);
    recorder->has_stopped = true;
}

static void follow_window(struct recorder *recorder, struct schedule *schedule) {
    int64_t now = monotonic_now();
    if (now >= end_time(recorder))
        stop_sampling(recorder, schedule);
    else
        set_recording(recorder, schedule, now >= start_time(recorder) && !recorder->is_paused);
    recorder->has_gaps |= !recorder->tasks->is_recording;
}

struct control_context {
    struct recorder *recorder;
    struct schedule *schedule;
};

static char *describe_status(const struct recorder *recorder) {
    const struct tasks *tasks = recorder->tasks;
    const char *state = tasks->is_recording     ? "recording"
                        : recorder->has_stopped ? "finished"
                        : recorder->is_paused   ? "paused"
                                                : "delayed";
    return must_asprintf("%s, with the %s sampler: part %u of %s, %zu threads, %.2f s of CPU time in %.1f s", state,
                         recorder->sampler->name, tasks->part, recorder->path, tasks->threads.count,
                         (double)tasks->cpu_booked / SECOND, (double)(monotonic_now() - tasks->start) / SECOND);
}

static struct error *obey(void *argument, enum control_verb verb, const char *label, char **answer) {
    struct control_context *context = argument;
    struct recorder *recorder = context->recorder;
    struct tasks *tasks = recorder->tasks;
    if (verb >= CONTROL_BACKTRACE)
        return error_create("only a run of 'tacho count' or 'tacho valgrind' answers this request");
    if (verb == CONTROL_ZERO)
        return error_create("a recording keeps what it has written, and cannot be zeroed; dump starts a new part");
    if (verb == CONTROL_DUMP) {
        catch_up(recorder, context->schedule);
        settle_all(recorder, true);
        *answer = must_asprintf("ended part %u of %s", tasks->part, recorder->path);
        journal_part(tasks->journal, tasks->part, label);
        journal_part(tasks->journal, ++tasks->part, "");
        journal_sync(tasks->journal);
        return NULL;
    }
    if (verb != CONTROL_STATUS) {
        recorder->is_paused = verb == CONTROL_PAUSE;
        follow_window(recorder, context->schedule);
    }
    *answer = describe_status(recorder);
    return NULL;
}

static void attend_signals(struct recorder *recorder) {
    if (recorder->child) {
        child_attend(recorder->child);
        return;
    }
    for (struct signalfd_siginfo signal; read(recorder->signals, &signal, sizeof signal) == sizeof signal;)
        recorder->is_interrupted |= signal.ssi_signo != SIGCHLD;
}

static bool is_over(const struct recorder *recorder) {
    if (recorder->child)
        return recorder->child->has_ended;
    return recorder->is_interrupted || recorder->has_stopped || !recorder->tasks->threads.count;
}

static int64_t next_deadline(const struct recorder *recorder, const struct schedule *schedule) {
    int64_t now = monotonic_now();
    if (recorder->has_stopped)
        return now + SECOND;
    int64_t deadline = earliest(schedule->next_look, now + recorder->sampler->longest_pause);
    return earliest(deadline, now < start_time(recorder) ? start_time(recorder) : end_time(recorder));
}

/* From Linux 6.12 on, a thread that asks for short slices runs as soon as it wakes, even on a busy processor. Otherwise
 * it would tend to look only when the program pauses. Older kernels ignore the request. */
static void ask_for_prompt_wakeups(void) {
    enum { SHORTEST_SLICE = 100000 };
    /* The first version of the kernel's struct sched_attr. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* The sampler's threads inherit the request. */
void recorder_prepare(struct recorder *recorder) {
    ask_for_prompt_wakeups();
    if (recorder->sampler->start_helpers)
        recorder->sampler->start_helpers(recorder->sampler);
}

bool recorder_wait(struct recorder *recorder, int fd, int64_t timeout) {
    enum { SIGNALS, CALLERS, ENGINES };
    struct call_counter *counter = recorder->tasks->counter;
    CLEANUP_ARRAY poll_list watched = {0};
    array_push(&watched, (struct pollfd){recorder->signals, POLLIN, 0});
    array_push(&watched, (struct pollfd){fd, POLLIN, 0});
    if (counter)
        call_counter_watch(counter, &watched);
    struct timespec time = timespec_of(timeout > 0 ? timeout : 0);
    ppoll(watched.items, watched.count, &time, NULL);
    if (watched.items[SIGNALS].revents)
        attend_signals(recorder);
    recorder->sampler->attend(recorder->sampler);
    if (counter)
        call_counter_serve(counter, watched.items + ENGINES);
    return watched.items[CALLERS].revents;
}

void recorder_run(struct recorder *recorder) {
    struct control_server *control = recorder->control;
    int64_t start = recorder->tasks->start;
    struct schedule schedule = {start,
                                start + MILLISECOND,
                                start + FLUSH_INTERVAL / 4,
                                .last_naming = start,
                                .processors = usable_processors(),
                                .seed = {(unsigned short)start}};
    follow_window(recorder, &schedule);
    while (!is_over(recorder)) {
        if (recorder_wait(recorder, control_server_fd(control), next_deadline(recorder, &schedule) - monotonic_now()))
            control_server_attend(control, obey, &(struct control_context){recorder, &schedule});
        if (!recorder->has_stopped && monotonic_now() >= schedule.next_look)
            look(recorder, &schedule);
        keep_journal(recorder, &schedule);
        if (monotonic_now() >= schedule.next_usage) {
            observe_usage(recorder);
            schedule.next_usage = monotonic_now() + USAGE_INTERVAL;
        }
        if (!is_over(recorder))
            follow_window(recorder, &schedule);
    }
    stop_sampling(recorder, &schedule);
}
