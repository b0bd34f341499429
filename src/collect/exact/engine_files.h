/* What it takes to start an engine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define CLEANUP_ENGINE_FILES CLEANUP(engine_files_deinit)

/* Kept open, so that a child in another root or with another user can start too. */
struct engine_files {
    int engine, decoder;
};

MUST_CHECK struct error *engine_files_init(struct engine_files *files);
void engine_files_deinit(struct engine_files *files);

MUST_CHECK struct error *check_engine_limits(void);

/* The largest capacity that an image's memory limit, and tacho's own limits, leave room for. */
uint64_t choose_engine_capacity(uint64_t program_limit, bool simulates);

/* Replaces this process with an engine that runs the command. Returns only on failure, with errno set. */
void exec_engine(const struct engine_files *files, int channel, const char *path, char *const *arguments);
