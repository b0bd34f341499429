#include "collect/exact/scribe.h"

#include <errno.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/exact/excerpts.h"
#include "profile/builder.h"

enum job_kind {
    JOB_PREPARE,
    JOB_WATCH,
    JOB_HARVEST,
    JOB_HARVEST_RUNNING,
    JOB_DUMP,
    JOB_DUMP_ALL,
    JOB_ZERO,
    JOB_DELIVER,
    JOB_PRINT,
    JOB_STOP
};

struct job {
    enum job_kind kind;
    struct binary *binary;
    struct image *image;
    part_id part;
    char *label;
    const struct excerpt *excerpt;
    image_printer *print;
    FILE *stream;
    sem_t *done; /* or NULL, if nobody waits */
};

typedef ARRAY(struct job) job_list;

struct scribe {
    struct harvest *harvest;
    struct destination *destination;
    struct outlet *outlet;
    struct notices *notices;
    int64_t start, next_checkpoint;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_jobs;
    job_list jobs;
    ARRAY(struct image *) watched;
};

enum { WORK_AHEAD_INTERVAL = 10 * MILLISECOND, APPEND_INTERVAL = 200 * MILLISECOND };

/* Half of the ten seconds that a killed run may lose. The rest is for writing, and for jobs that come in between. */
static const int64_t checkpoint_interval = 5 * (int64_t)SECOND;

static job_list wait_for_jobs(struct scribe *scribe, int64_t deadline) {
    struct timespec time = timespec_of(deadline);
    pthread_mutex_lock(&scribe->lock);
    if (!scribe->jobs.count)
        pthread_cond_clockwait(&scribe->has_jobs, &scribe->lock, CLOCK_MONOTONIC, &time);
    job_list jobs = scribe->jobs;
    scribe->jobs = (job_list){0};
    pthread_mutex_unlock(&scribe->lock);
    return jobs;
}

static void deliver_last(struct scribe *scribe, struct image *image, bool is_still_running) {
    CLEANUP(account_deinit) struct account account;
    account_init(&account, image);
    harvest_doubts(scribe->harvest, &account, is_still_running);
    excerpt_deliver(scribe->outlet, scribe->harvest, image,
                    (struct excerpt){.kind = image->log->shared->is_executing ? EXCERPT_BEFORE_EXEC : EXCERPT_LAST});
}

static void hand_over(struct scribe *scribe, struct image *image, bool is_still_running) {
    for (size_t i = scribe->watched.count; i-- > 0;)
        if (scribe->watched.items[i] == image)
            scribe->watched.items[i] = scribe->watched.items[--scribe->watched.count];
    if (scribe->outlet)
        deliver_last(scribe, image, is_still_running);
    else
        harvest_image(scribe->harvest, image, is_still_running);
    image_destroy(image);
}

static void write_checkpoint(struct scribe *scribe, int64_t now) {
    CLEANUP_PROFILE struct profile *draft =
        harvest_draft(scribe->harvest, scribe->watched.items, scribe->watched.count);
    profile_warn(draft, "tacho was killed, or is still running: the counts end %.1f s into the run",
                 (double)(now - scribe->start) / SECOND);
    notices_warn(scribe->notices, draft);
    destination_checkpoint(scribe->destination, draft);
}

static bool can_rewrite_file(const struct scribe *scribe) {
    return !scribe->outlet && destination_can_rewrite(scribe->destination);
}

static void write_checkpoint_if_due(struct scribe *scribe) {
    int64_t now = monotonic_now();
    if (now < scribe->next_checkpoint)
        return;
    if (can_rewrite_file(scribe))
        write_checkpoint(scribe, now);
    for (size_t i = 0; scribe->outlet && i < scribe->watched.count; i++)
        excerpt_deliver(scribe->outlet, scribe->harvest, scribe->watched.items[i],
                        (struct excerpt){.kind = EXCERPT_DRAFT});
    /* Even a huge profile leaves half of the time for the jobs. */
    int64_t pause = 2 * (monotonic_now() - now);
    scribe->next_checkpoint = now + (pause > checkpoint_interval ? pause : checkpoint_interval);
}

static void do_job(struct scribe *scribe, const struct job *job) {
    if (job->kind == JOB_PREPARE) {
        binary_load_debug_info(job->binary);
    } else if (job->kind == JOB_WATCH) {
        array_push(&scribe->watched, job->image);
    } else if (job->kind == JOB_DELIVER) {
        excerpt_deliver(scribe->outlet, scribe->harvest, job->image, *job->excerpt);
    } else if (job->kind == JOB_PRINT) {
        job->print(job->stream, scribe->harvest, job->image);
    } else if (job->kind == JOB_ZERO) {
        if (!scribe->outlet)
            destination_outdate(scribe->destination);
        harvest_zero(scribe->harvest);
    } else if (job->kind == JOB_DUMP || job->kind == JOB_DUMP_ALL) {
        destination_outdate(scribe->destination);
        harvest_label_part(scribe->harvest, job->part, job->label);
        free(job->label);
        if (job->kind == JOB_DUMP_ALL)
            harvest_dump(scribe->harvest, job->part);
    } else {
        hand_over(scribe, job->image, job->kind == JOB_HARVEST_RUNNING);
    }
    /* Whoever steers a run may want to look at it next. */
    if (job->kind == JOB_DUMP_ALL || job->kind == JOB_ZERO) {
        scribe->next_checkpoint = 0;
        write_checkpoint_if_due(scribe);
    }
    if (job->done)
        sem_post(job->done);
}

static void *work(void *argument) {
    struct scribe *scribe = argument;
    int64_t next_look = monotonic_now() + WORK_AHEAD_INTERVAL, next_append = monotonic_now() + APPEND_INTERVAL;
    for (;;) {
        CLEANUP_ARRAY job_list jobs = wait_for_jobs(scribe, next_look);
        array_for_each (job, &jobs) {
            if (job->kind == JOB_STOP)
                return NULL;
            do_job(scribe, job);
        }
        write_checkpoint_if_due(scribe);
        if (jobs.count)
            continue;
        size_t locations = scribe->harvest->ledger.profile->locations.count;
        array_for_each (image, &scribe->watched)
            harvest_work_ahead(scribe->harvest, *image);
        if (monotonic_now() >= next_append && can_rewrite_file(scribe)) {
            destination_append(scribe->destination, scribe->harvest->ledger.profile);
            next_append = monotonic_now() + APPEND_INTERVAL;
        }
        /* A program that has stopped reaching new code is left in peace. */
        bool is_idle = locations == scribe->harvest->ledger.profile->locations.count;
        next_look = monotonic_now() + (is_idle ? 5 * WORK_AHEAD_INTERVAL : WORK_AHEAD_INTERVAL);
    }
}

static void post(struct scribe *scribe, struct job job) {
    pthread_mutex_lock(&scribe->lock);
    array_push(&scribe->jobs, job);
    pthread_mutex_unlock(&scribe->lock);
    pthread_cond_signal(&scribe->has_jobs);
}

static void post_and_wait(struct scribe *scribe, struct job job) {
    sem_t done;
    sem_init(&done, 0, 0);
    job.done = &done;
    post(scribe, job);
    TEMP_FAILURE_RETRY(sem_wait(&done));
    sem_destroy(&done);
}

struct error *scribe_start(struct harvest *harvest, struct destination *destination, struct outlet *outlet,
                           struct notices *notices, struct scribe **started) {
    CLEANUP_FREE struct scribe *scribe = must_malloc(sizeof *scribe);
    *scribe = (struct scribe){.harvest = harvest,
                              .destination = destination,
                              .outlet = outlet,
                              .notices = notices,
                              .start = monotonic_now(),
                              .next_checkpoint = monotonic_now() + checkpoint_interval,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_jobs = PTHREAD_COND_INITIALIZER};
    int error = pthread_create(&scribe->thread, NULL, work, scribe);
    if (error)
        return error_from_errno(error, "cannot start a thread");
    *started = TAKE(scribe);
    return NULL;
}

void scribe_finish(struct scribe *scribe) {
    post(scribe, (struct job){.kind = JOB_STOP});
    pthread_join(scribe->thread, NULL);
    array_deinit(&scribe->watched);
    free(scribe);
}

void scribe_prepare(struct scribe *scribe, struct binary *binary) {
    post(scribe, (struct job){JOB_PREPARE, .binary = binary});
}

void scribe_watch(struct scribe *scribe, struct image *image) {
    post(scribe, (struct job){JOB_WATCH, .image = image});
}

void scribe_harvest(struct scribe *scribe, struct image *image, bool is_still_running) {
    post(scribe, (struct job){is_still_running ? JOB_HARVEST_RUNNING : JOB_HARVEST, .image = image});
}

void scribe_dump(struct scribe *scribe, part_id part, const char *label, bool is_of_whole_run) {
    if (is_of_whole_run)
        post_and_wait(scribe, (struct job){JOB_DUMP_ALL, .part = part, .label = must_strdup(label)});
    else
        post(scribe, (struct job){JOB_DUMP, .part = part, .label = must_strdup(label)});
}

void scribe_zero(struct scribe *scribe) {
    post_and_wait(scribe, (struct job){.kind = JOB_ZERO});
}

void scribe_deliver(struct scribe *scribe, struct image *image, struct excerpt excerpt) {
    post_and_wait(scribe, (struct job){JOB_DELIVER, .image = image, .excerpt = &excerpt});
}

void scribe_print(struct scribe *scribe, struct image *image, image_printer *print, FILE *stream) {
    post_and_wait(scribe, (struct job){JOB_PRINT, .image = image, .print = print, .stream = stream});
}
