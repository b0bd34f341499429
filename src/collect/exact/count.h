/* The exact collector: runs a command under the engine, and writes its profile. */
#pragma once

#include "collect/result.h"
#include "engine/events.h"

struct count_request {
    char *const *command;
    const char *output;      /* a pattern, or NULL */
    const char *const *only; /* patterns of functions */
    size_t only_count;
    bool is_paused, is_uninstrumented, is_repeatable;
    uint32_t events; /* a bit for each that is on, beside Ir */
    bool counts_jumps;
    struct engine_geometry caches[ENGINE_CACHES]; /* zeros for the default */
};

MUST_CHECK struct error *count_command_run(const struct count_request *request, struct run_result *result);
