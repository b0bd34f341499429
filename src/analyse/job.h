/* Which ranks a profile has, and whether they make one whole parallel job. */
#pragma once

#include "base/text.h"
#include "profile/profile.h"

#define CLEANUP_JOB CLEANUP(job_deinit)

typedef ARRAY(uint32_t) rank_list;

struct job {
    rank_list ranks;    /* ascending */
    uint32_t size;      /* as the latest run's launcher gave it, or 0 */
    text_list warnings; /* of ranks that are missing, ended badly, or belong to another job */
};

void job_init(struct job *job, const struct profile *profile);
void job_deinit(struct job *job);

/* Copies what job_init needs of a profile into `roll`, for a sum that does not keep its processes in memory. */
void job_enrol(struct profile *roll, const struct profile *profile);

/* If the roll, which may be the profile, has several ranks: folds the warnings that each has in its own numbers, and
 * adds the job's. */
void job_review_warnings(struct profile *profile, const struct profile *roll);
