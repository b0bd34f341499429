/* Man pages, in the macros of man(7). */
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "cli/commands.h"
#include "cli/manual/option_list.h"
#include "cli/manual/writers.h"

/* Whatever a reader may paste into a shell must stay ASCII. */
static void write_part(const char *text, size_t length, FILE *stream) {
    static const char *const escapes[128] = {['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['"'] = "\\(dq",
                                             ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"};
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)text[i];
        if (letter < LENGTH_OF(escapes) && escapes[letter])
            fputs(escapes[letter], stream);
        else
            fputc(letter, stream);
    }
}

static void write_text(const char *text, FILE *stream) {
    write_part(text, strlen(text), stream);
}

static void write_line(const char *text, FILE *stream) {
    fputs(*text == '.' ? "\\&" : "", stream);
    write_text(text, stream);
    fputc('\n', stream);
}

/* What is typed as it stands is bold, and what stands for something else, being in capitals, is italic. */
static void write_syntax(const char *text, FILE *stream) {
    static const char punctuation[] = " []|,=:/.";
    while (*text) {
        size_t length = strspn(text, punctuation);
        write_part(text, length, stream);
        text += length;
        if ((length = strcspn(text, punctuation))) {
            fputs(isupper((unsigned char)*text) ? "\\fI" : "\\fB", stream);
            write_part(text, length, stream);
            fputs("\\fR", stream);
            text += length;
        }
    }
}

/* A bar outside brackets, with spaces around it, starts another form. */
static void write_synopsis(const struct command *command, FILE *stream) {
    fputs(".SH SYNOPSIS\n", stream);
    const char *start = command->synopsis;
    for (int depth = 0, i = 0; start; i++) {
        const char *at = &command->synopsis[i];
        depth += (*at == '[') - (*at == ']');
        if (*at && (depth || strncmp(at, " | ", 3) != 0))
            continue;
        CLEANUP_FREE char *form = must_strndup(start, (size_t)(at - start));
        fprintf(stream, "\\fBtacho %s\\fR ", command->name);
        write_syntax(form, stream);
        fputs(*at ? "\n.br\n" : "\n", stream);
        start = *at ? at + 3 : NULL;
    }
}

/* An indented line is a term and, after a gap, its meaning. */
static void write_details(const char *details, FILE *stream) {
    CLEANUP_FREE char *copy = must_strdup(details);
    bool starts_paragraph = true;
    for (char *rest = copy; rest;) {
        char *line = strsep(&rest, "\n");
        char *gap = *line == ' ' ? strstr(line += strspn(line, " "), "  ") : NULL;
        if (gap) {
            *gap++ = '\0';
            fputs(".TP\n", stream);
            write_syntax(line, stream);
            fputc('\n', stream);
            line = gap + strspn(gap, " ");
        } else if (starts_paragraph) {
            fputs(".PP\n", stream);
        }
        write_line(line, stream);
        starts_paragraph = gap;
    }
}

static bool help_names_values(const struct listed_option *option) {
    CLEANUP_FREE char *words = must_strdup(option->words);
    for (char *rest = words; rest;) {
        const char *word = strsep(&rest, " ");
        if (!strstr(option->spec.help, word) && !strstr(option->spec.argument, word))
            return false;
    }
    return true;
}

static void write_option(const struct listed_option *option, FILE *stream) {
    const struct option_spec *spec = &option->spec;
    fputs(".TP\n", stream);
    if (option->letter)
        fprintf(stream, "\\fB\\-%c\\fR, ", option->letter);
    CLEANUP_FREE char *usage = !spec->argument               ? must_asprintf("--%s", spec->name)
                               : has_optional_argument(spec) ? must_asprintf("--%s[=%s", spec->name, spec->argument + 1)
                                                             : must_asprintf("--%s=%s", spec->name, spec->argument);
    write_syntax(usage, stream);
    fputc('\n', stream);
    write_line(spec->help, stream);
    if (spec->argument && option->words && !help_names_values(option)) {
        fputs(".br\nOne of: ", stream);
        write_syntax(option->words, stream);
        fputc('\n', stream);
    }
}

static void write_examples(const struct example *examples, FILE *stream) {
    fputs(".SH EXAMPLES\n", stream);
    for (const struct example *example = examples; example->line; example++) {
        fputs(".TP\n\\fB", stream);
        write_text(example->line, stream);
        fputs("\\fR\n", stream);
        write_line(example->purpose, stream);
    }
}

void write_man_title(const struct command *command, const char *date, FILE *stream) {
    fputs(command ? ".TH TACHO\\-" : ".TH TACHO", stream);
    for (const char *letter = command ? command->name : ""; *letter; letter++)
        fputc(toupper((unsigned char)*letter), stream);
    /* Options and paths must be neither hyphenated nor stretched. */
    fprintf(stream, " 1 %s \"tacho " TACHO_VERSION "\" \"tacho manual\"\n.nh\n.ad l\n", date);
}

void write_man_body(const struct command *command, FILE *stream) {
    fprintf(stream, ".SH NAME\ntacho\\-%s \\- %c", command->name, tolower((unsigned char)*command->summary));
    write_line(command->summary + 1, stream);
    write_synopsis(command, stream);
    fputs(".SH DESCRIPTION\n", stream);
    write_text(command->summary, stream);
    fputs(".\n", stream);
    if (command->details)
        write_details(command->details, stream);
    fputs(".SH OPTIONS\n", stream);
    CLEANUP_OPTION_LIST struct option_list list;
    option_list_init(&list, command);
    array_for_each (option, &list.options)
        write_option(option, stream);
    fprintf(stream, ".SH EXIT STATUS\n%s, and %d for wrong usage.\n",
            command->stops_at_first_word ? "That of the command that it ran" : "0 for success, 1 for a failure",
            command->usage_status);
    write_examples(command->examples, stream);
    fputs(".SH SEE ALSO\n.BR tacho (1)\n.PP\nMore is in \\fIshare/doc/tacho/", stream);
    write_text(command->page, stream);
    fputs("\\fR, under the prefix that tacho is installed in.\n", stream);
}

static void write_command_list(bool of_drop_ins, FILE *stream) {
    for (size_t i = 0; commands[i]; i++) {
        if (is_drop_in(commands[i]->name) == of_drop_ins) {
            fprintf(stream, ".TP\n.BR tacho\\-%s (1)\n", commands[i]->name);
            write_line(commands[i]->summary, stream);
        }
    }
}

void write_man_commands(FILE *stream) {
    fputs(".SH COMMANDS\n", stream);
    write_command_list(false, stream);
    fputs(".SS In place of other tools\n", stream);
    write_command_list(true, stream);
    write_examples(first_examples, stream);
}
