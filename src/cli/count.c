/* tacho count */
#include "collect/exact/count.h"
#include "cli/run.h"
#include "collect/exact/geometry.h"

enum {
    KEY_PAUSED = FIRST_LONG_ONLY_KEY,
    KEY_UNINSTRUMENTED,
    KEY_ONLY,
    KEY_REPEATABLE,
    KEY_CACHE,
    KEY_BRANCH,
    KEY_JUMPS,
    KEY_BUS,
    KEY_SYSCALLS,
    KEY_I1,
    KEY_D1,
    KEY_LL
};

static const struct option_spec options[] = {
    OUTPUT_OPTION,
    QUIET_OPTION,
    {KEY_CACHE, "cache", NULL, "simulate the caches, and count data accesses and misses"},
    {KEY_I1, "I1", "SIZE,WAYS,LINE", "the instruction cache, such as 32K,8,64; implies --cache"},
    {KEY_D1, "D1", "SIZE,WAYS,LINE", "the first-level data cache; implies --cache"},
    {KEY_LL, "LL", "SIZE,WAYS,LINE", "the last-level cache, such as 8M,16,64; implies --cache"},
    {KEY_BRANCH, "branch", NULL, "simulate a branch predictor, and count branches and mispredictions"},
    {KEY_JUMPS, "jumps", NULL, "count how often each jump is executed and taken"},
    {KEY_BUS, "bus", NULL, "count locked instructions"},
    {KEY_SYSCALLS, "syscalls", NULL, "count system calls, and the wall time in them"},
    {KEY_ONLY, "only", "FUNCTION", "count only inside this function; takes * and ?, and may be repeated"},
    {KEY_PAUSED, "paused", NULL, "start with collection off, until TACHO_TOGGLE_COLLECT or 'tacho control PID resume'"},
    {KEY_UNINSTRUMENTED, "uninstrumented", NULL,
     "count and simulate nothing until TACHO_START_INSTRUMENTATION or a resume"},
    {KEY_REPEATABLE, "repeatable", NULL,
     "fix addresses, random bytes and the processor's features, so that counts repeat"},
    {0},
};

static void read_geometry(const struct arguments *arguments, enum engine_cache cache, struct count_request *request) {
    CLEANUP_ERROR struct error *error = geometry_parse(cache, arguments->value, &request->caches[cache]);
    if (error)
        usage_error(arguments, "%s", error->message);
    request->events |= ENGINE_CACHE_EVENTS;
}

static int run_count(struct arguments *arguments) {
    struct count_request request = {0};
    CLEANUP_ARRAY ARRAY(struct function_rule) only = {0};
    bool quiet = false;
    for (int key; (key = next_option(arguments));) {
        if (key == 'o')
            request.output = arguments->value;
        else if (key == 'q')
            quiet = true;
        else if (key == KEY_ONLY)
            array_push(&only, (struct function_rule){ROLE_ONLY, arguments->value});
        else if (key == KEY_PAUSED)
            request.is_paused = true;
        else if (key == KEY_UNINSTRUMENTED)
            request.is_uninstrumented = true;
        else if (key == KEY_REPEATABLE)
            request.is_repeatable = true;
        else if (key == KEY_CACHE)
            request.events |= ENGINE_CACHE_EVENTS;
        else if (key == KEY_BRANCH)
            request.events |= ENGINE_BRANCH_EVENTS;
        else if (key == KEY_BUS)
            request.events |= ENGINE_BUS_EVENTS;
        else if (key == KEY_SYSCALLS)
            request.events |= ENGINE_SYSTEM_CALL_EVENTS;
        else if (key == KEY_JUMPS)
            request.counts_jumps = true;
        else if (key >= KEY_I1 && key <= KEY_LL)
            read_geometry(arguments, ENGINE_I1 + key - KEY_I1, &request);
    }
    request.rules = only.items;
    request.rule_count = only.count;
    if (!arguments->word_count)
        usage_error(arguments, "name a command to run");
    request.command = arguments->words;

    occupy_standard_descriptors();
    struct run_result result;
    return end_run(count_command_run(&request, &result), &result, quiet);
}

const struct command count_command = {
    .name = "count",
    .synopsis = "[OPTION...] [--] COMMAND [ARGUMENT...]",
    .summary = "Run a command, and count every instruction and call exactly",
    .details = "Threads and child processes are followed. The profile goes to NAME.PID.tacho, unless -o is given.\n"
               "tacho ends with the command's exit status.",
    .options = options,
    .stops_at_first_word = true,
    .examples = EXAMPLES({"tacho count ./solver 200 300", "count a run"},
                         {"tacho count --cache ./solver 200 300", "with cache misses"},
                         {"tacho count --only sparse::matrix_mult ./solver 200 300", "only inside this function"}),
    .page = "count.md",
    .usage_status = EXIT_OWN_FAILURE,
    .run = run_count,
};
