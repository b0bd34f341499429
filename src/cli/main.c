/* The table of commands, and the choice among them. */
#include <string.h>

#include "base/array.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/output.h"

static const struct command *const commands[] = {
    &record_command, &count_command, &report_command, &annotate_command, &view_command,
    &diff_command,   &merge_command, &export_command, &control_command,  &doctor_command,
};

static void print_help(FILE *stream) {
    fputs("Usage: tacho COMMAND [ARGUMENT...]\n\nA profiler for native Linux programs.\n\nCommands:\n", stream);
    for (size_t i = 0; i < LENGTH_OF(commands); i++)
        fprintf(stream, "  %-8s  %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'tacho COMMAND --help' lists a command's options, and 'tacho --version' prints the version.\n", stream);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    for (size_t i = 0; i < LENGTH_OF(commands); i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            struct arguments arguments;
            arguments_init(&arguments, commands[i], argc - 1, argv + 1);
            return commands[i]->run(&arguments);
        }
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_help(stdout);
    } else if (strcmp(word, "--version") == 0) {
        puts("tacho " TACHO_VERSION);
    } else {
        print_message("unknown %s '%s' (see 'tacho --help')", *word == '-' ? "option" : "command", word);
        return EXIT_USAGE;
    }
    return exit_status_of(output_finish_stdout());
}
