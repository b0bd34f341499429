/* The events that perf_event_open can sample, and how they are opened. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct perf_event_kind {
    const char *name, *description;
    uint32_t type;
    uint64_t config;
    uint64_t period; /* events between samples; 0 to follow the sampling frequency */
};

extern const struct perf_event_kind perf_task_clock;

/* NULL if there is none. */
const struct perf_event_kind *perf_event_named(const char *name);

/* NULL after the last. */
const char *perf_event_name(size_t index);

/* A list for the user, which the caller frees. */
char *perf_event_names(void);

struct perf_settings {
    int64_t interval;
    uint32_t stack_bytes;
    bool includes_kernel;
    bool starts_at_exec;
    bool counts_losses;
};

/* Linux can from 6.0 on. */
bool perf_can_count_losses(void);

/* The records that an event and its heirs have lost, if it was opened to count them. */
int64_t perf_event_losses(int fd);

/* A disabled event that the thread's future children inherit. The task clock also reports threads and mappings. Its
 * samples hold, in order: id, pid and tid, time, the period if it varies, kernel call chain, user registers, user
 * stack. Returns -1 with errno set on failure. */
int perf_event_open_for(const struct perf_event_kind *kind, const struct perf_settings *settings, pid_t tid, int cpu);

/* The cause of a failure to open, and the cure. */
MUST_CHECK struct error *perf_explain_refusal(const struct perf_event_kind *kind, int errnum);
