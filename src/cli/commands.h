/* The table of commands. */
#pragma once

#include "cli/command.h"

/* In the order of the help. Ends with NULL. */
extern const struct command *const commands[];

/* For tacho's own help. */
extern const struct example first_examples[];

/* These have other tools' names, and a link of such a name runs the command. */
bool is_drop_in(const char *name);
