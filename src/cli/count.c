/* tacho count */
#include <fcntl.h>

#include "cli/command.h"
#include "cli/messages.h"
#include "collect/child.h"
#include "collect/exact/count.h"
#include "present/summary.h"

static const struct option_spec options[] = {
    {'o', "output", "FILE", "replace this file; %p is the pid, %h the host, %r the MPI rank"},
    {'q', "quiet", NULL, "print only warnings and errors"},
    {0},
};

/* A closed standard descriptor must not be taken by one of tacho's files. The command still finds it closed. */
static void occupy_standard_descriptors(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    cleanup_close(&fd);
}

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
    struct count_result result;
    struct error *error = count_command_run(&request, &result);
    if (!error)
        print_summary(stderr, result.profile, result.path, quiet);
    profile_destroy(result.profile);
    free(result.path);
    if (!error)
        exit_like(result.status);
    print_error(error);
    return result.error_status;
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
