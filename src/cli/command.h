/* A subcommand is data: its help and its parser both come from one table of options. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2 };

/* Options with no letter take their keys from here up. */
enum { FIRST_LONG_ONLY_KEY = 256, MAX_OPTIONS = 48 };

struct option_spec {
    int key;              /* its letter, or at least FIRST_LONG_ONLY_KEY */
    const char *name;     /* without "--" */
    const char *argument; /* what help calls it, in [brackets] if it is optional; NULL for a flag */
    const char *help;
};

struct arguments;

struct command {
    const char *name;
    const char *synopsis;              /* what follows the name in the usage line */
    const char *summary;               /* one line, for the list of commands */
    const char *details;               /* more lines for its own help, or NULL */
    const struct option_spec *options; /* ends with {0}; every command also has -h and --help */
    bool stops_at_first_word;          /* what follows is another program's command line */
    int usage_status;                  /* the exit status for wrong usage */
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

/* argv[0] is the command's name. */
void arguments_init(struct arguments *arguments, const struct command *command, int argc, char **argv);

/* The next option's key, or 0 after the last. Exits on --help and on wrong usage. */
int next_option(struct arguments *arguments);

/* Prints the message and where to find help, and exits with the command's status for wrong usage. */
__attribute__((format(printf, 2, 3))) _Noreturn void usage_error(const struct arguments *arguments, const char *format,
                                                                 ...);

/* Exits like usage_error, and suggests the option that was meant. */
_Noreturn void refuse_unknown_option(const struct arguments *arguments, const char *word);

/* The last option's value as a number from 0 to 100. Exits if it is not one. */
double option_percentage(const struct arguments *arguments, const char *name);

/* The value of --limit, where 0 gives SIZE_MAX. Exits if it is not a whole number. */
size_t option_limit(const struct arguments *arguments);

void print_command_help(const struct command *command, FILE *stream);
