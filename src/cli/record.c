/* tacho record */
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/run.h"
#include "collect/sample/record.h"

enum {
    OPTION_SAMPLER = FIRST_LONG_ONLY_KEY,
    OPTION_DELAY,
    OPTION_DURATION,
    OPTION_CALLS,
    OPTION_FPE,
    OPTION_FPE_LIMIT
};

static const struct option_spec options[] = {
    {'p', "pid", "PID[,PID...]", "sample running processes, until they end or Ctrl-C"},
    {OPTION_CALLS, "calls", NULL, "count every call as well, for the time per call; slows the program"},
    {OPTION_FPE, "fpe", NULL, "count floating-point exceptions as well, and find the first NaN"},
    {OPTION_FPE_LIMIT, "fpe-limit", "COUNT", "the same, with no kind capped before this many (default: 2000)"},
    {'F', "frequency", "HZ", "samples for each second of CPU time (default: 1000)"},
    {'e', "event", "EVENT", "sample a perf event as well, such as page-faults or cycles"},
    {OPTION_SAMPLER, "sampler", "auto|perf|ptrace", "auto takes ptrace where perf is refused"},
    {OPTION_DELAY, "delay", "SECONDS", "wait this long before sampling"},
    {OPTION_DURATION, "duration", "SECONDS", "stop sampling after this long"},
    OUTPUT_OPTION,
    QUIET_OPTION,
    {0},
};

static int parse_positive(const struct arguments *arguments, const char *text, const char *what) {
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > INT_MAX)
        usage_error(arguments, "%s must be a whole number from 1 to %d, not '%s'", what, INT_MAX, text);
    return (int)value;
}

static int64_t parse_seconds(const struct arguments *arguments, const char *option, double least) {
    char *end;
    double seconds = strtod(arguments->value, &end);
    if (*end || end == arguments->value || !(seconds >= least && seconds < 1e9))
        usage_error(arguments, "%s takes seconds, such as 1.5, not '%s'", option, arguments->value);
    return (int64_t)(seconds * SECOND);
}

static void add_pid(const struct arguments *arguments, struct record_request *request, const char *word) {
    pid_t pid = parse_positive(arguments, word, "a pid");
    array_for_each (known, &request->pids)
        if (*known == pid)
            return;
    array_push(&request->pids, pid);
}

static void add_event(const struct arguments *arguments, struct record_request *request, const char *name) {
    const struct perf_event_kind *kind = perf_event_named(name);
    if (!kind && strcmp(name, "cpu") != 0 && strcmp(name, "wall") != 0) {
        CLEANUP_FREE char *names = perf_event_names();
        usage_error(arguments, "unknown event '%s'; there are %s", name, names);
    }
    array_for_each (known, &request->events)
        if (*known == kind)
            return;
    if (kind)
        array_push(&request->events, kind);
}

static void add_each(const struct arguments *arguments, struct record_request *request,
                     void (*add)(const struct arguments *, struct record_request *, const char *)) {
    CLEANUP_FREE char *list = must_strdup(arguments->value);
    for (char *rest = list; rest;)
        add(arguments, request, strsep(&rest, ","));
}

static enum sampler_choice parse_sampler(const struct arguments *arguments) {
    static const char *const names[] = {[SAMPLER_AUTO] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_PTRACE] = "ptrace"};
    for (enum sampler_choice choice = SAMPLER_AUTO; choice < LENGTH_OF(names); choice++)
        if (strcmp(arguments->value, names[choice]) == 0)
            return choice;
    usage_error(arguments, "unknown sampler '%s'; there are auto, perf and ptrace", arguments->value);
}

static void parse_option(const struct arguments *arguments, int key, struct record_request *request) {
    if (key == 'p' || key == 'e')
        add_each(arguments, request, key == 'p' ? add_pid : add_event);
    else if (key == 'F')
        request->frequency = parse_positive(arguments, arguments->value, "the frequency");
    else if (key == OPTION_SAMPLER)
        request->sampler = parse_sampler(arguments);
    else if (key == OPTION_DELAY)
        request->delay = parse_seconds(arguments, "--delay", 0);
    else if (key == OPTION_DURATION)
        request->duration = parse_seconds(arguments, "--duration", 1e-6);
    else if (key == OPTION_CALLS)
        request->counts_calls = true;
    else if (key == OPTION_FPE)
        request->counts_exceptions = true;
    else if (key == OPTION_FPE_LIMIT)
        request->exception_limit = parse_positive(arguments, arguments->value, "--fpe-limit");
    else if (key == 'o')
        request->output = arguments->value;
}

static void check_fpe(const struct arguments *arguments, const struct record_request *request) {
    if (request->pids.count)
        usage_error(arguments, "--fpe cannot be used with -p: a program may keep a copy of the traps that are set in "
                               "it, and die of them once tacho has left; name a command to run");
    if (request->counts_calls)
        usage_error(arguments, "--fpe cannot be used with --calls; make a run for each");
    if (request->sampler == SAMPLER_PERF || request->events.count)
        usage_error(arguments, "--fpe needs the ptrace sampler; leave out %s",
                    request->events.count ? "-e" : "--sampler perf");
}

static int run_record(struct arguments *arguments) {
    struct record_request request = {0};
    bool quiet = false;
    for (int key; (key = next_option(arguments));) {
        quiet |= key == 'q';
        parse_option(arguments, key, &request);
    }
    if (!arguments->word_count == !request.pids.count)
        usage_error(arguments, "name either a command to run, or running processes with -p");
    if (request.counts_calls && request.pids.count)
        usage_error(arguments, "--calls cannot be used with -p: calls are counted by translating a program from its "
                               "start; name a command to run");
    request.counts_exceptions |= request.exception_limit > 0;
    if (request.counts_exceptions) {
        check_fpe(arguments, &request);
        request.sampler = SAMPLER_PTRACE;
    }
    request.command = arguments->word_count ? arguments->words : NULL;

    occupy_standard_descriptors();
    struct run_result result;
    struct error *error = record_run(&request, &result);
    array_deinit(&request.pids);
    array_deinit(&request.events);
    return end_run(error, &result, quiet);
}

const struct command record_command = {
    .name = "record",
    .synopsis = "[OPTION...] [--] COMMAND [ARGUMENT...] | -p PID[,PID...]",
    .summary = "Sample a program's CPU and waiting time, with call stacks",
    .details = "Threads and child processes are followed. The profile goes to NAME.PID.tacho, unless -o is given.\n"
               "tacho ends with the command's exit status.",
    .options = options,
    .stops_at_first_word = true,
    .values = OPTION_VALUES({'e', perf_event_name}),
    .examples =
        EXAMPLES({"tacho record ./solver 400 600", "sample a run"},
                 {"tacho record --calls -o run.tacho ./solver 400 600", "count its calls too, and name the file"},
                 {"tacho record -p 4242 --duration 10", "ten seconds of a running process"}),
    .page = "record.md",
    .usage_status = EXIT_OWN_FAILURE,
    .run = run_record,
};
