#include "collect/exact/scribe.h"

#include "base/clock.h"
#include "base/memory.h"

enum job_kind { JOB_PREPARE, JOB_WATCH, JOB_HARVEST, JOB_HARVEST_RUNNING, JOB_STOP };

struct job {
    enum job_kind kind;
    struct binary *binary;
    struct image *image;
};

typedef ARRAY(struct job) job_list;

struct scribe {
    struct harvest *harvest;
    struct destination *destination;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_jobs;
    job_list jobs;
    ARRAY(struct image *) watched;
};

enum { WORK_AHEAD_INTERVAL = 10 * MILLISECOND, APPEND_INTERVAL = 200 * MILLISECOND };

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

static void do_job(struct scribe *scribe, const struct job *job) {
    if (job->kind == JOB_PREPARE) {
        binary_load_debug_info(job->binary);
    } else if (job->kind == JOB_WATCH) {
        array_push(&scribe->watched, job->image);
    } else {
        for (size_t i = scribe->watched.count; i-- > 0;)
            if (scribe->watched.items[i] == job->image)
                scribe->watched.items[i] = scribe->watched.items[--scribe->watched.count];
        harvest_image(scribe->harvest, job->image, job->kind == JOB_HARVEST_RUNNING);
        image_destroy(job->image);
    }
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
        if (jobs.count)
            continue;
        size_t locations = scribe->harvest->profile->locations.count;
        array_for_each (image, &scribe->watched)
            harvest_work_ahead(scribe->harvest, *image);
        if (monotonic_now() >= next_append) {
            destination_append(scribe->destination, scribe->harvest->profile);
            next_append = monotonic_now() + APPEND_INTERVAL;
        }
        /* A program that has stopped reaching new code is left in peace. */
        bool is_idle = locations == scribe->harvest->profile->locations.count;
        next_look = monotonic_now() + (is_idle ? 5 * WORK_AHEAD_INTERVAL : WORK_AHEAD_INTERVAL);
    }
}

static void post(struct scribe *scribe, struct job job) {
    pthread_mutex_lock(&scribe->lock);
    array_push(&scribe->jobs, job);
    pthread_mutex_unlock(&scribe->lock);
    pthread_cond_signal(&scribe->has_jobs);
}

struct error *scribe_start(struct harvest *harvest, struct destination *destination, struct scribe **started) {
    CLEANUP_FREE struct scribe *scribe = must_malloc(sizeof *scribe);
    *scribe = (struct scribe){.harvest = harvest,
                              .destination = destination,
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
