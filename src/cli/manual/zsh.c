/* The tables of tacho.zsh, as specifications for _arguments. */
#include <string.h>

#include "cli/commands.h"
#include "cli/manual/option_list.h"
#include "cli/manual/writers.h"

/* For the inside of single quotes. */
static void write_escaped(const char *text, const char *special, FILE *stream) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stream);
        else
            fprintf(stream, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

static void write_form(const struct listed_option *option, bool is_short, FILE *stream) {
    static const char *const actions[] = {
        [VALUE_TEXT] = " ", [VALUE_FILE] = "_files", [VALUE_FOLDER] = "_files -/", [VALUE_PID] = "_pids"};
    const struct option_spec *spec = &option->spec;
    if (is_short)
        fprintf(stream, "            '*-%c%s[", option->letter, !option->kind ? "" : option->is_joined ? "-" : "+");
    else
        fprintf(stream, "            '*--%s%s[", spec->name, !option->kind ? "" : option->is_joined ? "=-" : "=");
    write_escaped(spec->help, "[]\\", stream);
    fputc(']', stream);
    if (option->kind) {
        fputs(has_optional_argument(spec) ? "::" : ":", stream);
        write_escaped(spec->argument, ":", stream);
        if (option->kind == VALUE_WORD)
            fprintf(stream, ":(%s)", option->words);
        else
            fprintf(stream, ":%s", actions[option->kind]);
    }
    fputs("'\n", stream);
}

static void write_command(const struct command *command, FILE *stream) {
    static const char *const operands[] = {[OPERANDS_FILES] = "'*:file:_files'",
                                           [OPERANDS_NONE] = "",
                                           [OPERANDS_PIDS] = "'*:pid:_pids'",
                                           [OPERANDS_PID_AND_VALUE] = "':pid:_pids'"};
    CLEANUP_OPTION_LIST struct option_list list;
    option_list_init(&list, command);
    fprintf(stream, "    %s)\n        specs=(\n", command->name);
    array_for_each (option, &list.options) {
        if (option->letter)
            write_form(option, true, stream);
        write_form(option, false, stream);
    }
    fprintf(stream, "            %s",
            command->stops_at_first_word ? "'(-):program:_tacho_program' '*::argument:_normal'"
                                         : operands[command->operands]);
    if (list.operand_words)
        fprintf(stream, " ':request:(%s)'", list.operand_words);
    fputs("\n        )\n        ;;\n", stream);
}

void write_zsh_tables(FILE *stream) {
    fputs("    subcommands=(\n", stream);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(stream, "        '%s:", commands[i]->name);
        write_escaped(commands[i]->summary, "", stream);
        fputs("'\n", stream);
    }
    fputs("    )\n    case $1 in\n", stream);
    for (size_t i = 0; commands[i]; i++)
        write_command(commands[i], stream);
    fputs("    esac\n", stream);
}
