/* One process image, from its exec or fork to its end: its log, its threads' counters, and what dumps, zeroing and
 * pauses have made of them so far. The server steers an image while the scribe reads it, so each call takes its lock.
 */
#pragma once

#include <pthread.h>

#include "collect/exact/kernel_entries.h"
#include "collect/exact/reading.h"

/* The part that no dump has ended yet. */
enum { OPEN_PART = 0 };

struct stretch {
    part_id part;
    struct amounts amounts;
};

/* In the order of time. */
typedef ARRAY(struct stretch) stretch_list;

/* Leaves the stretches of one part, as the open one. */
void stretches_keep_part(stretch_list *stretches, part_id part);

struct image {
    struct code_log *log;
    char *command;
    struct event_set events;
    pthread_mutex_t lock;
    ARRAY(struct image_thread) threads;
    struct kernel_account entries;
    bool is_paused;
    bool is_blurred; /* a thread was running when a stretch began or ended */
    bool is_claimed; /* by a sampled process */

    /* The scribe's own. */
    uint64_t records_seen;
    ARRAY(uint64_t) requested_records; /* a bit for each whose places have been requested */
    struct perf_map *perf_map;
};

struct thread_account {
    struct engine_thread_header header;
    int64_t totals[ENGINE_EVENTS]; /* by column, since it began, whatever has been discarded */
    stretch_list stretches;
};

/* All that an image has collected. It refers to the image's log. */
struct account {
    struct image *image;
    ARRAY(struct thread_account) threads;
    struct kernel_account entries;
    bool is_blurred, has_dumps;
};

/* The parent is NULL after exec. */
MUST_CHECK struct error *image_create(const struct image *parent, const char *command, uint64_t capacity, int *log_file,
                                      struct image **created);

/* Accepts NULL. */
void image_destroy(struct image *image);

MUST_CHECK struct error *image_add_thread(struct image *image, int *counter_file);

/* Returns false after the last thread. */
bool image_thread(struct image *image, size_t index, struct counter_file *file);

size_t image_thread_count(struct image *image);

/* What a thread has counted since this was last asked, for an image that is not steered. */
struct amounts image_take_changes(struct image *image, size_t index);

enum { ALL_THREADS = 0 };

/* Gives what is in the open part to this one. */
void image_dump(struct image *image, pid_t tid, part_id part);
void image_forget_dumps(struct image *image);
void image_zero(struct image *image, pid_t tid);
void image_set_paused(struct image *image, bool is_paused);

/* Has the engine turn each thread's switches on. */
void image_announce_resume(struct image *image, uint32_t resume_count);

/* Changes nothing in the image. */
void account_init(struct account *account, struct image *image);
void account_deinit(struct account *account);
