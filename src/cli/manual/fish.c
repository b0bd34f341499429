/* The tables of tacho.fish. */
#include "cli/commands.h"
#include "cli/manual/option_list.h"
#include "cli/manual/writers.h"

static void write_description(const char *text, FILE *stream) {
    fputs(" -d '", stream);
    for (; *text; text++)
        fprintf(stream, "%s%c", *text == '\'' || *text == '\\' ? "\\" : "", *text);
    fputs("'\n", stream);
}

static void write_option(const struct command *command, const struct listed_option *option, FILE *stream) {
    static const char *const values[] = {[VALUE_TEXT] = " -x",
                                         [VALUE_FILE] = " -r -F",
                                         [VALUE_FOLDER] = " -x -a '(__fish_complete_directories)'",
                                         [VALUE_PID] = " -x -a '(__fish_complete_pids)'"};
    fprintf(stream, "complete -c tacho -n '__tacho_takes_options %s' -l %s", command->name, option->spec.name);
    if (option->letter)
        fprintf(stream, " -s %c", option->letter);
    /* Without -r or -x, fish puts the value after '='. */
    if (option->kind == VALUE_WORD)
        fprintf(stream, " %s -a '%s'", option->is_joined ? "-f" : "-x", option->words);
    else if (option->is_joined)
        fputs(option->kind == VALUE_FILE ? " -f -a '(__fish_complete_path (commandline -ct | string split -m1 -f2 =))'"
                                         : "",
              stream);
    else if (option->kind)
        fputs(values[option->kind], stream);
    write_description(option->spec.help, stream);
}

static void write_operands(const struct command *command, const struct option_list *list, FILE *stream) {
    static const char *const operands[] = {[OPERANDS_FILES] = "' -F",
                                           [OPERANDS_NONE] = "' -f",
                                           [OPERANDS_PIDS] = "' -a '(__fish_complete_pids)'",
                                           [OPERANDS_PID_AND_VALUE] = " 0' -a '(__fish_complete_pids)'"};
    fprintf(stream, "complete -c tacho -n '__tacho_is_in %s%s\n", command->name,
            command->stops_at_first_word ? "' -a '(__tacho_complete_program)'" : operands[command->operands]);
    if (list->operand_words)
        fprintf(stream, "complete -c tacho -n '__tacho_is_in %s 1' -a '%s'\n", command->name, list->operand_words);
}

static void write_command(const struct command *command, FILE *stream) {
    CLEANUP_OPTION_LIST struct option_list list;
    option_list_init(&list, command);
    fprintf(stream, "\ncomplete -c tacho -n __tacho_is_first -a %s", command->name);
    write_description(command->summary, stream);
    if (command->stops_at_first_word)
        fprintf(stream, "set -a __tacho_runners %s\n", command->name);
    fprintf(stream, "set -g __tacho_valued_%s", command->name);
    array_for_each (option, &list.options) {
        if (option->kind && !option->is_joined && option->letter)
            fprintf(stream, " -%c", option->letter);
        if (option->kind && !option->is_joined)
            fprintf(stream, " --%s", option->spec.name);
    }
    fputc('\n', stream);
    write_operands(command, &list, stream);
    array_for_each (option, &list.options)
        write_option(command, option, stream);
}

void write_fish_tables(FILE *stream) {
    for (size_t i = 0; commands[i]; i++)
        write_command(commands[i], stream);
}
