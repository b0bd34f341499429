/* tacho control */
#include <limits.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "collect/control.h"

static const char *const verbs[] = {
    [CONTROL_STATUS] = "status", [CONTROL_DUMP] = "dump",     [CONTROL_ZERO] = "zero",
    [CONTROL_PAUSE] = "pause",   [CONTROL_RESUME] = "resume", [CONTROL_BACKTRACE] = "backtrace",
};

static pid_t parse_pid(const struct arguments *arguments, const char *word) {
    char *end;
    long pid = strtol(word, &end, 10);
    if (*end || pid <= 0 || pid > INT_MAX)
        usage_error(arguments, "'%s' is not a pid", word);
    return (pid_t)pid;
}

static enum control_verb parse_verb(const struct arguments *arguments, const char *word) {
    for (enum control_verb verb = 0; verb < LENGTH_OF(verbs); verb++)
        if (strcmp(word, verbs[verb]) == 0)
            return verb;
    usage_error(arguments, "unknown request '%s'", word);
}

static int run_control(struct arguments *arguments) {
    next_option(arguments);
    if (arguments->word_count < 2)
        usage_error(arguments, "give a pid and a request");
    pid_t pid = parse_pid(arguments, arguments->words[0]);
    enum control_verb verb = parse_verb(arguments, arguments->words[1]);
    int most_words = verb == CONTROL_DUMP ? 3 : 2;
    if (arguments->word_count > most_words)
        usage_error(arguments, "unexpected word '%s'", arguments->words[most_words]);

    CLEANUP_FREE char *answer = NULL;
    struct error *error = control_send(pid, verb, arguments->words[2] ?: "", &answer);
    if (error)
        return exit_status_of(error);
    const char *line_ends = verb == CONTROL_BACKTRACE ? "\n" : "";
    for (char *rest = answer + strspn(answer, line_ends); rest && *rest;) {
        CLEANUP_FREE char *line = text_printable(strsep(&rest, line_ends));
        puts(line);
    }
    return exit_status_of(output_finish_stdout());
}

static const char *verb_name(size_t index) {
    return index < LENGTH_OF(verbs) ? verbs[index] : NULL;
}

const struct command control_command = {
    .name = "control",
    .synopsis = "PID status|dump [LABEL]|zero|pause|resume|backtrace",
    .summary = "Steer a run while it lasts",
    .details = "PID is tacho's or the program's.\n"
               "  status        say what the run is doing\n"
               "  dump [LABEL]  end a part of the profile, and start the next\n"
               "  zero          discard what the current part has collected; record refuses this\n"
               "  pause         stop collecting; the program runs on\n"
               "  resume        collect again\n"
               "  backtrace     list each thread's open calls; record refuses this",
    .options = (const struct option_spec[]){{0}},
    .values = OPTION_VALUES({OPERAND_KEY, verb_name}),
    .operands = OPERANDS_PID_AND_VALUE,
    .examples = EXAMPLES({"tacho control 4242 dump start-up", "end a part, and label it"}),
    .page = "regions.md",
    .usage_status = EXIT_USAGE,
    .run = run_control,
};
