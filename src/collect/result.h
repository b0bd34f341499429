/* What a collector leaves. The caller frees the profile and the path, even after an error. */
#pragma once

#include "collect/child.h"

struct run_result {
    struct profile *profile;
    char *path;
    int status;       /* the command's, as waitpid gives it */
    int error_status; /* tacho's exit status, with an error, or minus the signal that it must die of */
};
