/* The exact collector: runs a command under the engine, and writes its profile. */
#pragma once

#include "collect/exact/choice.h"
#include "collect/exact/outlet.h"
#include "collect/result.h"
#include "engine/events.h"

struct count_request {
    char *const *command;
    const char *output;    /* a pattern, or NULL */
    struct outlet *outlet; /* takes the place of the output; or NULL */
    const struct function_rule *rules;
    size_t rule_count;
    bool only_excludes; /* collection is on, except in the functions with ROLE_ONLY */
    uint32_t separate_callers, separate_recursions;
    bool keeps_plt; /* stubs are functions of their own */
    bool is_paused, is_uninstrumented, is_repeatable;
    bool resumes_only_instrumentation;
    bool executes_natively, ignores_requests; /* as in engine_settings */
    uint32_t events;                          /* a bit for each that is on, beside Ir */
    bool counts_jumps;
    struct engine_geometry caches[ENGINE_CACHES]; /* zeros for the default */
};

MUST_CHECK struct error *count_command_run(const struct count_request *request, struct run_result *result);
