/* The choice among the commands. */
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"

static void print_help(FILE *stream) {
    fputs("Usage: tacho COMMAND [ARGUMENT...]\n\nA profiler for native Linux programs.\n\nCommands:\n", stream);
    for (size_t i = 0; commands[i]; i++)
        if (!is_drop_in(commands[i]->name))
            fprintf(stream, "  %-8s  %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nIn place of other tools:\n", stream);
    for (size_t i = 0; commands[i]; i++)
        if (is_drop_in(commands[i]->name))
            fprintf(stream, "  %-18s  %s\n", commands[i]->name, commands[i]->summary);
    print_examples(first_examples, stream);
    fputs("\n'tacho COMMAND --help' lists a command's options, and 'tacho --version' prints the version.\n", stream);
}

static const struct command *find_command_named(const char *name) {
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static int run_command(const struct command *command, int argc, char **argv) {
    struct arguments arguments;
    arguments_init(&arguments, command, argc, argv);
    return command->run(&arguments);
}

static void refuse_first_word(const char *word) {
    bool is_option = *word == '-' || typographic_dash_length(word);
    CLEANUP_ARRAY ARRAY(const char *) names = {0};
    for (size_t i = 0; commands[i]; i++)
        array_push(&names, commands[i]->name);
    const char *name = nearest_name(word, names.items, names.count);
    CLEANUP_FREE char *advice = is_option ? option_advice(word, (const char *[]){"help", "version"}, 2, "h")
                                : name    ? must_asprintf("; did you mean %s?", name)
                                          : must_strdup("");
    print_message("unknown %s '%s'%s (see 'tacho --help')", is_option ? "option" : "command", word, advice);
}

int main(int argc, char **argv) {
    const struct command *linked = argc ? find_command_named(basename(argv[0])) : NULL;
    if (linked && is_drop_in(linked->name))
        return run_command(linked, argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    const struct command *command = find_command_named(word);
    if (command)
        return run_command(command, argc - 1, argv + 1);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_help(stdout);
    } else if (strcmp(word, "--version") == 0) {
        puts("tacho " TACHO_VERSION);
    } else {
        refuse_first_word(word);
        return EXIT_USAGE;
    }
    return exit_status_of(output_finish_stdout());
}
