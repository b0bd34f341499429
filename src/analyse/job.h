/* Which ranks a profile has, and whether they make one whole parallel job. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_JOB CLEANUP(job_deinit)

struct job {
    ARRAY(uint32_t) ranks; /* ascending */
    /* Warnings, or NULL. */
    char *missing;
    char *mixed;
};

void job_init(struct job *job, const struct profile *profile);
void job_deinit(struct job *job);
