#include "cli/manual/option_list.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

static const struct {
    const char *argument;
    enum value_kind kind;
} kinds[] = {
    {"FILE", VALUE_FILE},  {"PAGE.html", VALUE_FILE}, {"OLD", VALUE_FILE},
    {"DIR", VALUE_FOLDER}, {"DIRS", VALUE_FOLDER},    {"PID[,PID...]", VALUE_PID},
};

static void add_word(char **words, const char *word) {
    CLEANUP_FREE char *before = *words;
    *words = must_asprintf("%s%s%s", before ?: "", before ? " " : "", word);
}

static char *tabled_words(const struct command *command, int key) {
    char *words = NULL;
    for (const struct option_values *values = command->values; values && values->key; values++)
        for (size_t i = 0; values->key == key && values->name(i); i++)
            add_word(&words, values->name(i));
    return words;
}

/* Of "COUNT|all", only "all" stands for itself. */
static char *literal_words(const char *argument) {
    CLEANUP_FREE char *copy = must_strdup(argument);
    char *words = NULL;
    for (char *rest = copy; rest;) {
        const char *word = strsep(&rest, "|");
        if (islower((unsigned char)*word))
            add_word(&words, word);
    }
    return words;
}

static void add_option(struct option_list *list, const struct command *command, const struct option_spec *spec,
                       bool is_joined) {
    struct listed_option option = {*spec, .is_joined = is_joined || has_optional_argument(spec)};
    if (spec->key < FIRST_LONG_ONLY_KEY)
        option.letter = (char)spec->key;
    if (spec->argument) {
        option.words = tabled_words(command, spec->key) ?: literal_words(spec->argument);
        option.kind = option.words ? VALUE_WORD : VALUE_TEXT;
        for (size_t i = 0; i < LENGTH_OF(kinds); i++)
            if (strcmp(spec->argument, kinds[i].argument) == 0)
                option.kind = kinds[i].kind;
    }
    array_push(&list->options, option);
}

void option_list_init(struct option_list *list, const struct command *command) {
    *list = (struct option_list){.operand_words = tabled_words(command, OPERAND_KEY)};
    struct option_spec joined;
    for (size_t i = 0; command->joined_option && command->joined_option(i, &joined); i++)
        add_option(list, command, &joined, true);
    for (const struct option_spec *spec = command->options; spec->key; spec++)
        add_option(list, command, spec, false);
    add_option(list, command, &help_option, false);
}

void option_list_deinit(struct option_list *list) {
    array_for_each (option, &list->options)
        free(option->words);
    array_deinit(&list->options);
    free(list->operand_words);
}
