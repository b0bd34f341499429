/* The tables of tacho.bash. */
#include "cli/commands.h"
#include "cli/manual/option_list.h"
#include "cli/manual/writers.h"

static const char *const kind_names[] = {[VALUE_NONE] = "flag",     [VALUE_TEXT] = "text", [VALUE_FILE] = "file",
                                         [VALUE_FOLDER] = "folder", [VALUE_PID] = "pid",   [VALUE_WORD] = "word "};

static void write_option(const struct listed_option *option, FILE *stream) {
    bool is_optional = has_optional_argument(&option->spec);
    const char *kind = kind_names[is_optional ? VALUE_NONE : option->kind], *words = option->words ?: "";
    fprintf(stream, "            [--%s%s]='%s%s'", option->spec.name, option->is_joined && !is_optional ? "=" : "",
            kind, words);
    if (option->letter)
        fprintf(stream, " [-%c]='%s%s'", option->letter, kind, words);
    fputc('\n', stream);
}

static void write_command(const struct command *command, FILE *stream) {
    static const char *const operands[] = {
        [OPERANDS_FILES] = "file", [OPERANDS_NONE] = "text", [OPERANDS_PIDS] = "pid", [OPERANDS_PID_AND_VALUE] = "pid"};
    CLEANUP_OPTION_LIST struct option_list list;
    option_list_init(&list, command);
    fprintf(stream, "    %s)\n        operands=(%s", command->name,
            command->stops_at_first_word ? "program" : operands[command->operands]);
    if (list.operand_words)
        fprintf(stream, " 'word %s' text", list.operand_words);
    fputs(")\n        options=(\n", stream);
    array_for_each (option, &list.options)
        write_option(option, stream);
    fputs("        )\n        ;;\n", stream);
}

void write_bash_tables(FILE *stream) {
    fputs("    commands='", stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "%s%s", i ? " " : "", commands[i]->name);
    fputs("'\n    case $1 in\n", stream);
    for (size_t i = 0; commands[i]; i++)
        write_command(commands[i], stream);
    fputs("    esac\n", stream);
}
