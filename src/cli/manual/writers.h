/* Each writes what takes the place of the marked line in its template. */
#pragma once

#include "cli/command.h"

void write_man_commands(FILE *stream);
void write_bash_tables(FILE *stream);
void write_zsh_tables(FILE *stream);
void write_fish_tables(FILE *stream);

/* A page's first lines. The command is NULL for tacho's own page. */
void write_man_title(const struct command *command, const char *date, FILE *stream);

/* The rest of a command's page. */
void write_man_body(const struct command *command, FILE *stream);
