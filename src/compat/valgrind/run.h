/* Counts a command, and leaves the files and messages that callgrind or cachegrind would. */
#pragma once

#include "compat/valgrind/options.h"

/* A file that could not be written is an error too, once the command has ended. */
MUST_CHECK struct error *valgrind_run(const struct valgrind_options *options, struct run_result *result);
