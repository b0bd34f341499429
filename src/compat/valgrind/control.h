/* callgrind_control's requests, passed on to the runs that they name. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

enum control_action { ACTION_NONE, ACTION_DUMP, ACTION_ZERO, ACTION_PAUSE, ACTION_RESUME, ACTION_KILL };

struct control_order {
    enum control_action action;
    const char *label;
    bool shows_statistics, shows_backtrace;
    const char *events; /* to show: a list with commas, "" for all, or NULL for none */
};

/* The targets are pids and programs' names, and end with NULL. Nothing is done unless each names a run. */
MUST_CHECK struct error *control_runs(const struct control_order *order, char *const *targets, FILE *stream);
