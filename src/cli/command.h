/* A subcommand is data: its parser, help, man page and completions all come from one table of options. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2 };

/* Options with no letter take their keys from here up. */
enum { FIRST_LONG_ONLY_KEY = 256, MAX_OPTIONS = 48, OPERAND_KEY = -1 };

/* The shells go by an argument's name: they complete FILE, DIR, PID and the like, and the words of "one|two". */
struct option_spec {
    int key;              /* its letter, or at least FIRST_LONG_ONLY_KEY */
    const char *name;     /* without "--" */
    const char *argument; /* what help calls it, in [brackets] if it is optional; NULL for a flag */
    const char *help;
};

/* The values of an option, where its argument's name does not list them. */
struct option_values {
    int key;                           /* or OPERAND_KEY */
    const char *(*name)(size_t index); /* NULL just after the last */
};

struct example {
    const char *line;
    const char *purpose;
};

/* What the words that are not options are. */
enum operands { OPERANDS_FILES, OPERANDS_NONE, OPERANDS_PIDS, OPERANDS_PID_AND_VALUE };

#define OPTION_VALUES(...) ((const struct option_values[]){__VA_ARGS__, {0}})
#define EXAMPLES(...) ((const struct example[]){__VA_ARGS__, {0}})

struct arguments;

struct command {
    const char *name;
    const char *synopsis;               /* what follows the name in the usage line */
    const char *summary;                /* one line, for the list of commands */
    const char *details;                /* more lines for its own help, or NULL */
    const struct option_spec *options;  /* ends with {0}; every command also has -h and --help */
    const struct option_values *values; /* or NULL */
    /* Yields further options, which the command parses itself and whose value must follow '='. May be NULL. */
    bool (*joined_option)(size_t index, struct option_spec *spec);
    const struct example *examples;
    const char *page;         /* in docs/ */
    enum operands operands;   /* unless it stops at the first word */
    bool stops_at_first_word; /* what follows is another program's command line */
    int usage_status;         /* the exit status for wrong usage */
    int (*run)(struct arguments *arguments);
};

struct arguments {
    const struct command *command;
    const char *value; /* the argument of the option last returned */
    /* The words that are not options, ending with NULL. Set once next_option has returned 0. */
    char **words;
    int word_count;

    int argc;
    char **argv;
    char short_options[3 * MAX_OPTIONS + sizeof "+:h"];
    struct option long_options[MAX_OPTIONS + 2];
};

extern const struct command annotate_command, callgrind_annotate_command, callgrind_control_command, valgrind_command,
    control_command, count_command, diff_command, merge_command, doctor_command, export_command, gprof_command,
    record_command, report_command, view_command;

extern const struct option_spec help_option;

/* argv[0] is the command's name. */
void arguments_init(struct arguments *arguments, const struct command *command, int argc, char **argv);

/* The next option's key, or 0 after the last. Exits on --help and on wrong usage. */
int next_option(struct arguments *arguments);

/* Prints the message and where to find help, and exits with the command's status for wrong usage. */
__attribute__((format(printf, 2, 3))) _Noreturn void usage_error(const struct arguments *arguments, const char *format,
                                                                 ...);

/* The last option's value as a number from 0 to 100. Exits if it is not one. */
double option_percentage(const struct arguments *arguments, const char *name);

/* The value of --limit, where 0 gives SIZE_MAX. Exits if it is not a whole number. */
size_t option_limit(const struct arguments *arguments);

static inline bool has_optional_argument(const struct option_spec *spec) {
    return spec->argument && *spec->argument == '[';
}

void print_examples(const struct example *examples, FILE *stream);
void print_command_help(const struct command *command, FILE *stream);
