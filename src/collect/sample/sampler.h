/* A source of CPU samples, and of news about threads and mappings. There are two: perf and ptrace. */
#pragma once

#include "collect/sample/record.h"
#include "collect/sample/tasks.h"

struct sampler {
    const char *name;
    int64_t longest_pause; /* between two calls of attend, if nothing is to be lost */

    /* Takes in what has happened. Never blocks for long. */
    void (*attend)(struct sampler *sampler);
    /* Takes no more samples, and leaves the processes as it found them. A tracer still has to be attended. */
    void (*stop)(struct sampler *sampler);
    void (*destroy)(struct sampler *sampler);
    /* Called at random times, about 200 times a second. May be NULL. */
    void (*look)(struct sampler *sampler);
    /* Starts the threads that it can do without. May be NULL. */
    void (*start_helpers)(struct sampler *sampler);
};

/* With a child, which is still at its gate, sampling starts at its exec. Otherwise the request has pids. Both set the
 * tasks' interval to the one that they achieve. */
MUST_CHECK struct error *perf_sampler_create(struct tasks *tasks, const struct record_request *request,
                                             struct child *child, struct sampler **created);
MUST_CHECK struct error *ptrace_sampler_create(struct tasks *tasks, const struct record_request *request,
                                               struct child *child, struct sampler **created);
