/* The sampling collector: runs a command or attaches to processes, and writes their profile. */
#pragma once

#include "collect/result.h"
#include "collect/sample/perf/events.h"

enum sampler_choice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE };

struct record_request {
    char *const *command; /* or NULL, with pids */
    ARRAY(pid_t) pids;
    const char *output; /* a pattern, or NULL */
    int frequency;      /* 0 for the default */
    ARRAY(const struct perf_event_kind *) events;
    enum sampler_choice sampler;
    bool counts_calls;       /* needs a command */
    bool counts_exceptions;  /* floating-point ones; needs a command, and the ptrace sampler */
    int exception_limit;     /* or 0 for the usual */
    int64_t delay, duration; /* nanoseconds; a duration of 0 has no end */
};

MUST_CHECK struct error *record_run(const struct record_request *request, struct run_result *result);
