/* All of a command's options, with what a shell can offer as their values. */
#pragma once

#include "base/array.h"
#include "cli/command.h"

#define CLEANUP_OPTION_LIST CLEANUP(option_list_deinit)

/* VALUE_TEXT is one that cannot be completed. */
enum value_kind { VALUE_NONE, VALUE_TEXT, VALUE_FILE, VALUE_FOLDER, VALUE_PID, VALUE_WORD };

struct listed_option {
    struct option_spec spec;
    char letter;    /* or 0 */
    bool is_joined; /* its value is never the next word */
    enum value_kind kind;
    char *words; /* of VALUE_WORD, between spaces */
};

struct option_list {
    ARRAY(struct listed_option) options;
    char *operand_words; /* of OPERANDS_PID_AND_VALUE */
};

void option_list_init(struct option_list *list, const struct command *command);
void option_list_deinit(struct option_list *list);
