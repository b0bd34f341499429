/* Turns process images into the profile's processes, threads, parts and facts. */
#pragma once

#include "collect/exact/counts.h"
#include "collect/survivors.h"

/* A profile, and what has still to be added to it. */
struct ledger {
    struct profile *profile;
    run_id run;
    /* Processes that came after the profile had its fill of rows. */
    struct tally others;
    thread_id others_row;
    struct kernel_account entries;
    bool is_blurred;
};

struct harvest {
    struct ledger ledger;
    uint32_t first_pid;
    struct event_set events;
    struct places places;
    struct tally part, whole; /* empty between threads */
    uint32_t killed_threads;
    struct survivors survivors;
};

void harvest_init(struct harvest *harvest, struct profile *profile, run_id run, struct catalog *catalog,
                  pid_t first_pid, const struct event_set *events);
void harvest_deinit(struct harvest *harvest);

/* Resolves the names of what a running image has executed so far, so that little is left for the end. */
void harvest_work_ahead(struct harvest *harvest, struct image *image);

void harvest_image(struct harvest *harvest, struct image *image, bool is_still_running);

/* Its two halves: adding the counts, and noting what is in doubt about an image that will be read no more. */
void harvest_account(struct harvest *harvest, const struct account *account);
void harvest_doubts(struct harvest *harvest, const struct account *account, bool is_still_running);

void harvest_label_part(struct harvest *harvest, part_id part, const char *label);

/* A dump, and a zeroing, of the images that have been harvested. */
void harvest_dump(struct harvest *harvest, part_id part);
void harvest_zero(struct harvest *harvest);

/* A separate profile, as it would be if the run ended now with these images. The caller destroys it. */
struct profile *harvest_draft(struct harvest *harvest, struct image *const *images, size_t count);

/* Adds what has been folded together, the last part, and the doubts. */
void harvest_finish(struct harvest *harvest);
