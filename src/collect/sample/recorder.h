/* The loop of a recording: it attends the sampler, looks at waiting threads, obeys `tacho control`, and keeps the file
 * less than a second behind. */
#pragma once

#include "collect/control.h"
#include "collect/sample/sampler.h"

struct recorder {
    const struct record_request *request;
    struct tasks *tasks;
    struct sampler *sampler;
    struct child *child; /* or NULL */
    int signals;         /* the child's, or one for the signals that end an attachment */
    struct usage_meter *meter;
    struct control_server *control;
    const char *path;

    bool is_paused, has_stopped, is_interrupted;
    bool has_gaps; /* some of the run was not recorded */
};

/* To be called once the journal's thread exists, which matters more under ulimit -u than any that this starts. */
void recorder_prepare(struct recorder *recorder);

/* Waits for something to happen, and attends the signals, the sampler and any engines. Returns whether the descriptor,
 * which may be -1, is ready. */
bool recorder_wait(struct recorder *recorder, int fd, int64_t timeout);

/* Returns when the child has ended, or for an attachment when its time is up, it is interrupted, or nothing is left. */
void recorder_run(struct recorder *recorder);
