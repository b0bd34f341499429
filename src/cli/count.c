/* tacho count */
#include "collect/exact/count.h"
#include "cli/run.h"

static const struct option_spec options[] = {OUTPUT_OPTION, QUIET_OPTION, {0}};

static int run_count(struct arguments *arguments) {
    struct count_request request = {0};
    bool quiet = false;
    for (int key; (key = next_option(arguments));) {
        if (key == 'o')
            request.output = arguments->value;
        else if (key == 'q')
            quiet = true;
    }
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
