/* tacho callgrind_control */
#include <string.h>

#include "base/spelling.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "compat/valgrind/control.h"

enum { KEY_VERSION = FIRST_LONG_ONLY_KEY, KEY_PREFIX };

static const struct option_spec options[] = {
    {'d', "dump", NULL, "write a dump; a label may follow, as in -d LABEL or --dump=LABEL"},
    {'z', "zero", NULL, "discard what has been counted since the last dump"},
    {'i', "instr", "on|off", "resume or pause the counting"},
    {'k', "kill", NULL, "kill the program; its profile is still written"},
    {'s', "stat", NULL, "show the run's state"},
    {'b', "back", NULL, "show each thread's open calls"},
    {'e', "events", NULL, "show each thread's counts since the last dump; a list such as Ir,Dr may follow"},
    {KEY_PREFIX, "vgdb-prefix", "PREFIX", "has no effect"},
    {KEY_VERSION, "version", NULL, "show the version"},
    {0},
};

/* -d and -e take the next word, unless it is an option or a pid. */
static const char *take_optional_value(const struct arguments *arguments) {
    const char *word = optind < arguments->argc ? arguments->argv[optind] : NULL;
    if (!word || *word == '-' || is_pasted_option(word) || !word[strspn(word, "0123456789")])
        return "";
    optind++;
    return word;
}

static void set_action(const struct arguments *arguments, struct control_order *order, enum control_action action) {
    if (order->action && order->action != action)
        usage_error(arguments, "give only one of -d, -z, -i and -k");
    order->action = action;
}

static int run_callgrind_control(struct arguments *arguments) {
    arguments->long_options[0].has_arg = optional_argument;
    struct control_order order = {.label = ""};
    for (int key; (key = next_option(arguments));) {
        if (key == 'd') {
            set_action(arguments, &order, ACTION_DUMP);
            order.label = arguments->value
                              ?: strcmp(arguments->argv[optind - 1], "-d") == 0 ? take_optional_value(arguments)
                                                                                : "";
        } else if (key == 'i') {
            if (strcmp(arguments->value, "on") != 0 && strcmp(arguments->value, "off") != 0)
                usage_error(arguments, "-i takes on or off, not '%s'", arguments->value);
            set_action(arguments, &order, strcmp(arguments->value, "on") == 0 ? ACTION_RESUME : ACTION_PAUSE);
        } else if (key == 'z' || key == 'k') {
            set_action(arguments, &order, key == 'z' ? ACTION_ZERO : ACTION_KILL);
        } else if (key == 'e') {
            order.events = strcmp(arguments->argv[optind - 1], "-e") == 0 ? take_optional_value(arguments) : "";
        } else if (key == KEY_VERSION) {
            puts("callgrind_control-3.19.0 (tacho " TACHO_VERSION ")");
            return exit_status_of(output_finish_stdout());
        }
        order.shows_statistics |= key == 's';
        order.shows_backtrace |= key == 'b';
    }
    struct error *error = control_runs(&order, arguments->words, stdout);
    int status = exit_status_of(output_finish_stdout());
    return exit_status_of(error) ?: status;
}

const struct command callgrind_control_command = {
    .name = "callgrind_control",
    .synopsis = "[OPTION...] [PID|PROGRAM...]",
    .summary = "List, inspect and steer counted runs",
    .details = "Without a pid or a program, it acts on all your runs of 'tacho valgrind --tool=callgrind'.",
    .options = options,
    .operands = OPERANDS_PIDS,
    .examples = EXAMPLES({"tacho callgrind_control", "list your runs"},
                         {"tacho callgrind_control -d warm-up solver", "write a dump of this program, with a label"}),
    .page = "valgrind.md",
    .usage_status = EXIT_USAGE,
    .run = run_callgrind_control,
};
