#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "cli/output.h"

const struct option_spec help_option = {'h', "help", NULL, "show this help"};

static void add_option(struct arguments *arguments, size_t index, const struct option_spec *spec) {
    assert(index <= MAX_OPTIONS);
    int kind = has_optional_argument(spec) ? optional_argument : spec->argument ? required_argument : no_argument;
    arguments->long_options[index] = (struct option){spec->name, kind, NULL, spec->key};
    if (spec->key < FIRST_LONG_ONLY_KEY) {
        char *end = strchr(arguments->short_options, '\0');
        end[0] = (char)spec->key;
        end[1] = spec->argument ? ':' : '\0';
        end[2] = has_optional_argument(spec) ? ':' : '\0';
    }
}

void arguments_init(struct arguments *arguments, const struct command *command, int argc, char **argv) {
    *arguments = (struct arguments){.command = command, .argc = argc, .argv = argv};
    /* ":" makes getopt silent, and tells a missing argument from an unknown option. */
    snprintf(arguments->short_options, sizeof arguments->short_options, "%s:", command->stops_at_first_word ? "+" : "");
    size_t count = 0;
    for (; command->options[count].key; count++)
        add_option(arguments, count, &command->options[count]);
    add_option(arguments, count, &help_option);
    optind = 0;
}

void usage_error(const struct arguments *arguments, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *message = must_vasprintf(format, values);
    va_end(values);
    print_message("%s (see 'tacho %s --help')", message, arguments->command->name);
    free(message);
    exit(arguments->command->usage_status);
}

/* Suggests the option that was meant. */
static _Noreturn void refuse_unknown_option(const struct arguments *arguments, const char *word) {
    const char *names[LENGTH_OF(arguments->long_options)];
    size_t count = 0;
    for (; arguments->long_options[count].name; count++)
        names[count] = arguments->long_options[count].name;
    CLEANUP_FREE char *advice = option_advice(word, names, count, arguments->short_options);
    usage_error(arguments, "unknown option %s%s", word, advice);
}

static void refuse_pasted_options(const struct arguments *arguments) {
    if (strcmp(arguments->words[-1], "--") == 0)
        return;
    for (int i = 0; i < arguments->word_count && !(i && arguments->command->stops_at_first_word); i++)
        if (is_pasted_option(arguments->words[i]))
            refuse_unknown_option(arguments, arguments->words[i]);
}

/* getopt leaves in optopt the key of a known option, the letter of an unknown short one, or 0. */
static _Noreturn void refuse_option(const struct arguments *arguments) {
    for (const struct option *option = arguments->long_options; option->name; option++)
        if (option->val == optopt)
            usage_error(arguments, "--%s %s value", option->name, option->has_arg ? "needs a" : "takes no");
    /* It moves on from a word only after its last letter. */
    const char *last = arguments->argv[optind - 1];
    bool has_moved_on = !optopt || (*last == '-' && last[1] != '-' && last[strlen(last) - 1] == (char)optopt);
    refuse_unknown_option(arguments, has_moved_on ? last : arguments->argv[optind]);
}

int next_option(struct arguments *arguments) {
    int key = getopt_long(arguments->argc, arguments->argv, arguments->short_options, arguments->long_options, NULL);
    if (key == '?' || key == ':')
        refuse_option(arguments);
    if (key == help_option.key) {
        print_command_help(arguments->command, stdout);
        exit(exit_status_of(output_finish_stdout()));
    }
    if (key == -1) {
        arguments->words = arguments->argv + optind;
        arguments->word_count = arguments->argc - optind;
        refuse_pasted_options(arguments);
        return 0;
    }
    arguments->value = optarg;
    return key;
}

static int option_width(const struct option_spec *spec) {
    return (int)(strlen(spec->name) + (spec->argument ? 1 + strlen(spec->argument) : 0));
}

static void print_option_help(const struct option_spec *spec, int width, FILE *stream) {
    if (spec->key < FIRST_LONG_ONLY_KEY)
        fprintf(stream, "  -%c, ", spec->key);
    else
        fputs("      ", stream);
    fprintf(stream, "--%s%s%s%*s  %s\n", spec->name, spec->argument ? " " : "", spec->argument ?: "",
            width - option_width(spec), "", spec->help);
}

void print_examples(const struct example *examples, FILE *stream) {
    int width = 0;
    for (const struct example *example = examples; example->line; example++)
        if ((int)strlen(example->line) > width)
            width = (int)strlen(example->line);
    fputs(examples[1].line ? "\nExamples:\n" : "\nExample:\n", stream);
    for (const struct example *example = examples; example->line; example++)
        fprintf(stream, "  %-*s  # %s\n", width, example->line, example->purpose);
}

void print_command_help(const struct command *command, FILE *stream) {
    fprintf(stream, "Usage: tacho %s %s\n\n%s.\n", command->name, command->synopsis, command->summary);
    if (command->details)
        fprintf(stream, "%s\n", command->details);
    int width = option_width(&help_option);
    for (const struct option_spec *spec = command->options; spec->key; spec++)
        if (option_width(spec) > width)
            width = option_width(spec);
    fputs("\nOptions:\n", stream);
    for (const struct option_spec *spec = command->options; spec->key; spec++)
        print_option_help(spec, width, stream);
    print_option_help(&help_option, width, stream);
    struct option_spec joined;
    for (size_t i = 0; command->joined_option && command->joined_option(i, &joined); i++) {
        CLEANUP_FREE char *usage = must_asprintf("--%s=%s", joined.name, joined.argument);
        fprintf(stream, "  %-32s  %s\n", usage, joined.help);
    }
    print_examples(command->examples, stream);
}

double option_percentage(const struct arguments *arguments, const char *name) {
    char *end;
    double percent = strtod(arguments->value, &end);
    if (end == arguments->value || end[*end == '%'] || !(percent >= 0 && percent <= 100))
        usage_error(arguments, "%s needs a percentage from 0 to 100, not '%s'", name, arguments->value);
    return percent;
}

size_t option_limit(const struct arguments *arguments) {
    char *end;
    size_t limit = strtoul(arguments->value, &end, 10);
    if (*arguments->value < '0' || *arguments->value > '9' || *end)
        usage_error(arguments, "--limit needs a whole number, not '%s'", arguments->value);
    return limit ?: SIZE_MAX;
}
