#include "collect/exact/count.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "collect/exact/geometry.h"
#include "collect/exact/server.h"
#include "collect/exact/wire.h"
#include "collect/machine.h"
#include "profile/builder.h"

struct launch {
    const struct engine_files *files;
    int channel;
    const char *path;
    char *const *arguments;
};

static void start_engine(void *argument) {
    const struct launch *launch = argument;
    exec_engine(launch->files, launch->channel, launch->path, launch->arguments);
    struct engine_request failure = {
        .kind = ENGINE_FAILURE, .value = (uint64_t)errno, .text = "cannot start the engine"};
    _exit(write(launch->channel, &failure, sizeof failure) < 0 ? EXIT_FAILURE : EXIT_OWN_FAILURE);
}

static void warn_of_killing(struct profile *profile, int status) {
    if (WIFSIGNALED(status))
        profile_warn(profile, "the program was killed by signal %d (%s), and the counts end there", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
}

static bool counts_only_chosen(const struct count_request *request, const struct choice *choice) {
    return (choice->roles & ROLE_ONLY) && !request->only_excludes;
}

static const char *explain_emptiness(const struct count_request *request, const struct server *server) {
    bool was_resumed = server->resume_count > 0;
    if (request->is_paused && counts_only_chosen(request, server->choice) && !was_resumed)
        return "--paused with --only waits for 'tacho control PID resume'";
    if (request->is_uninstrumented && !was_resumed)
        return "--uninstrumented waits for TACHO_START_INSTRUMENTATION, CALLGRIND_START_INSTRUMENTATION or 'tacho "
               "control PID resume'";
    if (counts_only_chosen(request, server->choice))
        return "no function that --only names was called; one that is inlined into its caller never is";
    if (request->is_paused && !was_resumed)
        return "--paused waits for TACHO_TOGGLE_COLLECT, CALLGRIND_TOGGLE_COLLECT or 'tacho control PID resume'; for a "
               "program that starts instrumentation instead, use --uninstrumented";
    return "all was zeroed, or ran while collection was off";
}

static struct error *supervise(const struct count_request *request, struct server *server, struct child *child,
                               int channel, struct run_result *result) {
    child_release(child);
    TRY(server_run(server, child, channel));
    result->status = child->status;
    if (!server->scribe)
        return server_explain_false_start(server, result->status, &result->error_status);
    struct profile *profile = server->harvest->ledger.profile;
    child_record_ending(child, profile, server->harvest->ledger.run);
    usage_meter_report(child->meter, profile, server->harvest->ledger.run);
    warn_of_killing(profile, child->status);
    notices_warn(&server->notices, profile);
    harvest_finish(server->harvest);
    bool could_collect = choice_warn(server->choice, server->catalog, profile);
    if (request->outlet)
        return NULL;
    if (could_collect && !profile->selves.count)
        profile_warn(profile, "nothing was collected: %s", explain_emptiness(request, server));
    result->path = must_strdup(server->destination->path);
    return destination_finish(server->destination, profile);
}

static struct engine_settings settings_of(const struct count_request *request, const struct choice *choice,
                                          struct profile *profile, run_id run) {
    uint32_t resumed = ENGINE_INSTRUMENTS | (counts_only_chosen(request, choice) ? 0 : ENGINE_COLLECTS);
    uint32_t off = (request->is_paused ? ENGINE_COLLECTS : 0) | (request->is_uninstrumented ? ENGINE_INSTRUMENTS : 0);
    struct engine_settings settings = {
        .switches = resumed & ~off,
        .resumed_switches = request->resumes_only_instrumentation ? ENGINE_INSTRUMENTS : resumed,
        .executes_natively = request->executes_natively,
        .ignores_requests = request->ignores_requests,
        .is_repeatable = request->is_repeatable,
        .events = request->events,
        .counts_jumps = request->counts_jumps,
        .has_contexts = request->separate_callers || request->separate_recursions > 1 || (choice->roles & ROLE_SKIPPED),
        .separate_callers = request->separate_callers,
        .separate_recursions = request->separate_recursions ?: 1};
    if (request->events & ENGINE_CACHE_EVENTS) {
        memcpy(settings.caches, request->caches, sizeof settings.caches);
        geometry_complete(settings.caches, request->is_repeatable, profile, run);
    }
    return settings;
}

struct error *count_command_run(const struct count_request *request, struct run_result *result) {
    *result = (struct run_result){.error_status = EXIT_NOT_FOUND};
    CLEANUP_FREE char *path = NULL;
    TRY(find_command(request->command[0], &path));
    result->error_status = EXIT_OWN_FAILURE;

    TRY(fit_memory_limit());
    TRY(check_engine_limits());
    CLEANUP_ENGINE_FILES struct engine_files files;
    TRY(engine_files_init(&files));
    struct launch launch = {.files = &files, .path = path, .arguments = request->command};
    int channel;
    TRY(wire_create(&channel, &launch.channel));
    CLEANUP_CHILD struct child child;
    TRY(child_init(&child, start_engine, &launch));
    close(launch.channel);
    CLEANUP_DESTINATION struct destination destination = {0};
    TRY(request->outlet ? request->outlet->prepare(request->outlet, child.pid)
                        : destination_init(&destination, request->output, path, child.pid));

    result->profile = profile_create();
    struct event_set events = event_set_of(request->events);
    event_set_declare(&events, result->profile);
    run_id run = add_run_here(result->profile, "count", request->command);
    CLEANUP(catalog_deinit) struct catalog catalog;
    catalog_init(&catalog);
    CLEANUP(harvest_deinit) struct harvest harvest;
    harvest_init(&harvest, result->profile, run, &catalog, child.pid, &events);
    CLEANUP(choice_deinit) struct choice choice;
    choice_init(&choice, request->rules, request->rule_count, request->keeps_plt);
    struct server server = {&files,
                            &catalog,
                            &harvest,
                            &destination,
                            &choice,
                            request->outlet,
                            .settings = settings_of(request, &choice, result->profile, run),
                            .notices.lock = PTHREAD_MUTEX_INITIALIZER,
                            .is_paused = request->is_paused && counts_only_chosen(request, &choice)};
    struct error *error = supervise(request, &server, &child, channel, result);
    notices_deinit(&server.notices);
    return error;
}
