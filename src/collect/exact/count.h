/* The exact collector: runs a command under the engine, and writes its profile. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

enum { EXIT_OWN_FAILURE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct count_request {
    char *const *command;
    const char *output; /* a pattern, or NULL */
};

struct count_result {
    struct profile *profile;
    char *path;
    int status;       /* the command's, as waitpid gives it */
    int error_status; /* tacho's exit status, with an error */
};

/* The caller frees the result's profile and path, even after an error. */
MUST_CHECK struct error *count_command_run(const struct count_request *request, struct count_result *result);
