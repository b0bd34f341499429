#include "collect/sample/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/calls/counter.h"
#include "collect/machine.h"
#include "collect/procfs.h"
#include "collect/sample/attachment.h"
#include "collect/sample/closing.h"
#include "collect/sample/launch.h"
#include "collect/sample/object_cache.h"
#include "profile/builder.h"
#include "profile/usage_names.h"

enum { DEFAULT_FREQUENCY = 1000 };

struct session {
    const struct record_request *request;
    struct run_result *result;
    struct destination destination;
    struct catalog catalog;
    struct tasks tasks;
    struct recorder recorder;
    run_id run;
};

static struct error *choose_interval(const struct record_request *request, int64_t *interval) {
    long limit = procfs_setting("kernel/perf_event_max_sample_rate", 100000);
    if (request->frequency > limit)
        return error_create(
            "-F %d is past the kernel's limit of %ld Hz (kernel.perf_event_max_sample_rate); choose a lower rate",
            request->frequency, limit);
    *interval = SECOND / (request->frequency ?: limit < DEFAULT_FREQUENCY ? limit : DEFAULT_FREQUENCY);
    return NULL;
}

static struct error *choose_sampler(struct session *session) {
    const struct record_request *request = session->request;
    struct recorder *recorder = &session->recorder;
    if (request->sampler == SAMPLER_PTRACE && request->events.count)
        return error_create("only the perf sampler has %s; leave out --sampler ptrace", request->events.items[0]->name);
    CLEANUP_ERROR struct error *refusal = NULL;
    if (request->sampler != SAMPLER_PTRACE) {
        refusal = perf_sampler_create(&session->tasks, request, recorder->child, &recorder->sampler);
        if (!refusal || request->sampler == SAMPLER_PERF || request->events.count)
            return TAKE(refusal);
        tasks_deinit(&session->tasks);
    }
    struct error *error = ptrace_sampler_create(&session->tasks, request, recorder->child, &recorder->sampler);
    return error && refusal ? error_wrap(error, "%s; and the other sampler cannot run", refusal->message) : error;
}

static void describe_run(struct session *session, const char *attached_command) {
    struct profile *profile = session->result->profile = profile_create();
    profile_add_event(profile, "cpu", "nanoseconds", "CPU time", 1);
    profile_add_event(profile, "wall", "nanoseconds", "wall time of each thread", 1);
    array_for_each (kind, &session->request->events)
        profile_add_event(profile, (*kind)->name, "count", (*kind)->description, 1);
    for (int event = 0; session->request->counts_exceptions && event < FPE_EVENTS; event++)
        profile_add_event(profile, fpe_events[event].name, "count", fpe_events[event].description, 1);
    session->run = add_run_here(profile, "record", session->request->command ?: (char *[]){NULL});
    struct run *run = &profile->runs.items[session->run];
    run->command = attached_command ? profile_string(profile, attached_command) : run->command;
    run->sampler = profile_string(profile, session->recorder.sampler->name);
    run->interval = session->tasks.interval;
}

static struct error *start_journal(struct session *session, const char *attached_command) {
    struct tasks *tasks = &session->tasks;
    describe_run(session, attached_command);
    TRY(journal_start(session->result->profile, session->run, &session->catalog, &session->destination,
                      session->request->counts_calls ? KEEP_STACKS : JOIN_WORKERS, &tasks->journal));
    journal_part(tasks->journal, tasks->part = 1, "");
    recorder_prepare(&session->recorder);
    return NULL;
}

static struct error *record(struct session *session) {
    struct tasks *tasks = &session->tasks;
    struct recorder *recorder = &session->recorder;
    struct profile *profile = session->result->profile;
    recorder->path = session->destination.path;
    recorder_run(recorder);
    if (tasks->counter)
        call_counter_stop(tasks->counter);

    if (!recorder->child)
        usage_meter_stop(recorder->meter, NULL);
    int64_t cpu_total = close_accounts(recorder);
    tasks_deinit(tasks);
    journal_finish(TAKE(tasks->journal));
    if (tasks->counter)
        call_counter_warn(tasks->counter, profile);
    if (recorder->child)
        child_record_ending(recorder->child, profile, session->run);
    usage_meter_report(recorder->meter, profile, session->run);
    profile_add_usage(profile, session->run, USAGE_CPU_WHILE_SAMPLING, cpu_total, "nanoseconds");
    profile_add_usage(profile, session->run, USAGE_LOST_SAMPLES, tasks->lost_samples, "count");
    session->result->path = must_strdup(session->destination.path);
    return destination_finish(&session->destination, profile);
}

/* Under Yama, only descendants can be read, and an orphan stops being one unless tacho adopts it. */
static void adopt_orphans_if_needed(void) {
    if (geteuid() != 0 && procfs_setting("kernel/yama/ptrace_scope", 0) == 1)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* A signal may stop the child before its exec, and a traced one then needs tacho to go on. */
static struct error *attend_until_started(struct recorder *recorder, struct launch *launch, int *error_status) {
    struct call_counter *counter = recorder->tasks->counter;
    while (!recorder_wait(recorder, launch->failure_pipe[0], SECOND))
        continue;
    TRY(launch_confirm(launch, error_status));
    while (counter && !call_counter_has_started(counter) && !recorder->child->has_ended)
        recorder_wait(recorder, -1, SECOND);
    return counter ? call_counter_confirm_start(counter, recorder->child->status, error_status) : NULL;
}

static struct error *launch_and_record(struct session *session, struct launch *launch) {
    CLEANUP_CHILD struct child child;
    struct error *error = child_init(&child, launch_command, launch);
    close(launch->failure_pipe[1]);
    TRY(error);
    if (session->tasks.counter)
        call_counter_start(session->tasks.counter);
    session->recorder.child = &child;
    session->recorder.signals = child.signals;
    TRY(destination_init(&session->destination, session->request->output, launch->path, child.pid));
    TRY(choose_sampler(session));
    TRY(destination_begin_if_harmless(&session->destination));
    TRY(start_journal(session, NULL));
    adopt_orphans_if_needed();

    session->recorder.control = control_server_create(&child.pid, 1);
    session->tasks.start = monotonic_now();
    session->tasks.is_recording = !session->request->delay;
    tasks_add(&session->tasks, child.pid, child.pid, NULL, session->tasks.start);
    child_release(&child);
    session->recorder.meter = child.meter;
    TRY(attend_until_started(&session->recorder, launch, &session->result->error_status));
    /* The command is running now, so a failure must wait for its end. */
    session->destination.failure = destination_begin(&session->destination);
    error = record(session);
    session->result->status = child.status;
    return error;
}

static struct error *record_launched(struct session *session) {
    CLEANUP_FREE char *path = NULL;
    session->result->error_status = EXIT_NOT_FOUND;
    TRY(find_command(session->request->command[0], &path));
    session->result->error_status = EXIT_OWN_FAILURE;
    if (session->request->counts_calls)
        TRY(call_counter_create(&session->tasks, &session->catalog, &session->tasks.counter));
    struct launch launch = {path, session->request->command, .counter = session->tasks.counter};
    if (pipe2(launch.failure_pipe, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot prepare to start the command");
    struct error *error = launch_and_record(session, &launch);
    close(launch.failure_pipe[0]);
    return error;
}

static struct error *record_processes(struct session *session) {
    const struct record_request *request = session->request;
    pid_t first = request->pids.items[0];
    array_for_each (pid, &request->pids)
        TRY(check_attachable(*pid));
    char name[32];
    ssize_t length = procfs_read(first, first, "comm", name, sizeof name);
    name[length > 0 ? length - 1 : 0] = '\0';
    CLEANUP_FREE char *command = procfs_command_line(first);
    CLEANUP_CLOSE int signals = -1;
    TRY(watch_attachment_signals(&signals));
    session->recorder.signals = signals;
    raise_own_limits();
    TRY(destination_init(&session->destination, request->output, name, first));
    TRY(destination_begin_if_harmless(&session->destination));
    TRY(choose_sampler(session));
    TRY(destination_begin(&session->destination));
    TRY(start_journal(session, command));

    session->recorder.control = control_server_create(request->pids.items, request->pids.count);
    struct usage_meter *meter = session->recorder.meter = usage_meter_create();
    array_for_each (pid, &request->pids)
        usage_meter_attach(meter, *pid);
    session->tasks.start = monotonic_now();
    struct error *error = record(session);
    usage_meter_destroy(meter);
    return error;
}

struct error *record_run(const struct record_request *request, struct run_result *result) {
    *result = (struct run_result){.error_status = EXIT_OWN_FAILURE};
    struct session session = {.request = request, .result = result};
    TRY(fit_memory_limit());
    TRY(choose_interval(request, &session.tasks.interval));
    session.recorder = (struct recorder){.request = request, .tasks = &session.tasks};
    catalog_init(&session.catalog);
    session.tasks.objects = object_cache_create(&session.catalog);

    struct error *error = request->command ? record_launched(&session) : record_processes(&session);
    control_server_destroy(session.recorder.control);
    if (session.recorder.sampler)
        session.recorder.sampler->destroy(session.recorder.sampler);
    tasks_deinit(&session.tasks);
    call_counter_destroy(session.tasks.counter);
    if (session.tasks.journal)
        journal_finish(session.tasks.journal);
    object_cache_destroy(session.tasks.objects);
    catalog_deinit(&session.catalog);
    destination_deinit(&session.destination);
    return error;
}
