/* tacho count */
#include "collect/exact/count.h"
#include "cli/run.h"

enum { KEY_PAUSED = FIRST_LONG_ONLY_KEY, KEY_UNINSTRUMENTED, KEY_ONLY, KEY_REPEATABLE };

static const struct option_spec options[] = {
    OUTPUT_OPTION,
    QUIET_OPTION,
    {KEY_ONLY, "only", "FUNCTION", "count only inside this function; takes * and ?, and may be repeated"},
    {KEY_PAUSED, "paused", NULL, "start with collection off, until TACHO_TOGGLE_COLLECT or 'tacho control PID resume'"},
    {KEY_UNINSTRUMENTED, "uninstrumented", NULL,
     "run at nearly full speed until TACHO_START_INSTRUMENTATION or a resume"},
    {KEY_REPEATABLE, "repeatable", NULL,
     "fix addresses, random bytes and the processor's features, so that counts repeat"},
    {0},
};

static int run_count(struct arguments *arguments) {
    struct count_request request = {0};
    CLEANUP_ARRAY ARRAY(const char *) only = {0};
    bool quiet = false;
    for (int key; (key = next_option(arguments));) {
        if (key == 'o')
            request.output = arguments->value;
        else if (key == 'q')
            quiet = true;
        else if (key == KEY_ONLY)
            array_push(&only, arguments->value);
        else if (key == KEY_PAUSED)
            request.is_paused = true;
        else if (key == KEY_UNINSTRUMENTED)
            request.is_uninstrumented = true;
        else if (key == KEY_REPEATABLE)
            request.is_repeatable = true;
    }
    request.only = only.items;
    request.only_count = only.count;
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
               "tacho ends with the command's exit status.\n"
               "Example: tacho count ./solver 400 600",
    .options = options,
    .stops_at_first_word = true,
    .usage_status = EXIT_OWN_FAILURE,
    .run = run_count,
};
