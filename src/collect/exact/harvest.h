/* Turns process images into the profile's processes, threads and facts. */
#pragma once

#include "collect/exact/counts.h"
#include "collect/survivors.h"

struct harvest {
    struct profile *profile;
    run_id run;
    uint32_t first_pid;
    struct places places;
    struct tally tally;
    /* Processes that came after the profile had its fill of rows. */
    struct tally others;
    uint32_t other_processes, other_threads;
    uint32_t killed_threads;
    int64_t system_calls[ENGINE_SYSTEM_CALLS], signals[ENGINE_SIGNALS];
    struct survivors survivors;
};

void harvest_init(struct harvest *harvest, struct profile *profile, run_id run, struct catalog *catalog,
                  pid_t first_pid);
void harvest_deinit(struct harvest *harvest);

/* Resolves the names of what a running image has executed so far, so that little is left for the end. */
void harvest_work_ahead(struct harvest *harvest, struct image *image);

void harvest_image(struct harvest *harvest, struct image *image, bool is_still_running);

/* Adds what has been folded together, and the doubts. */
void harvest_finish(struct harvest *harvest);
