/* The options that say where sources and binaries are, for the commands that show them. */
#pragma once

#include "annotate/search.h"
#include "cli/command.h"

/* Clear of any command's own keys, and of the filters'. */
enum { SOURCE_DIR_KEY = FIRST_LONG_ONLY_KEY + 128, SOURCE_MAP_KEY, BINARY_DIR_KEY };

/* Rows for a table of options; a comma follows it. */
// clang-format off
#define SEARCH_OPTIONS                                                                                 \
    {SOURCE_DIR_KEY, "source-dir", "DIR", "look for sources here too; may be repeated"},               \
    {SOURCE_MAP_KEY, "source-map", "OLD=NEW", "sources that were under OLD are under NEW; likewise"},  \
    {BINARY_DIR_KEY, "binary-dir", "DIR", "look for executables and libraries here first; likewise"}
// clang-format on

/* Whether the key was one of these. Exits on a wrong value. */
bool search_take_option(struct search_options *search, const struct arguments *arguments, int key);

/* Other tools' files seldom say when the run was, but it was over when they were written. */
int64_t time_of_oldest_file(const struct arguments *arguments);
