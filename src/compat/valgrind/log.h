/* The messages about one process, each line after "==PID== ", in the layout that scripts parse. */
#pragma once

#include "compat/valgrind/options.h"

struct process_log {
    const struct valgrind_options *options;
    int fd;
    pid_t pid;
};

__attribute__((format(printf, 2, 3))) void log_line(const struct process_log *log, const char *format, ...);

/* These print nothing under -q. The totals are by engine_event. */
void log_opening(const struct process_log *log, const char *command, pid_t parent);
void log_summary(const struct process_log *log, const int64_t *totals);
