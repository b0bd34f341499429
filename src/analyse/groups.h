/* Self cost summed by thread, process, process name or object, from both families of facts. */
#pragma once

#include "profile/profile.h"

#define CLEANUP_GROUPS CLEANUP(groups_deinit)

enum grouping { BY_THREAD, BY_PROCESS, BY_PROCESS_NAME, BY_OBJECT };

/* Whose code a CPU sample was in. */
enum code_owner { CODE_KERNEL, CODE_EXECUTABLE, CODE_SHARED, CODE_OTHER, CODE_OWNERS };

struct group {
    uint32_t id;              /* of the thread, process or object; for a name, of its first process */
    uint64_t members;         /* the threads or processes that it stands for */
    int64_t *self;            /* by event */
    int64_t cpu[CODE_OWNERS]; /* these add up to the self cost of cpu */
};

struct groups {
    ARRAY(struct group) rows; /* the costliest first */
    int64_t *storage;
};

struct group_request {
    enum grouping grouping;
    event_id event;     /* orders the rows */
    const bool *chosen; /* by function: only their cost counts; NULL for all */
};

/* With no choice of functions, every known thread and process has a row, even if it has no cost. */
void groups_init(struct groups *groups, const struct profile *profile, struct group_request request);
void groups_deinit(struct groups *groups);

/* Its executable's file name, or failing that the first word of its command. The caller frees it. */
char *process_name(const struct profile *profile, process_id id);

/* Its own, or failing that its process's. The caller frees it. */
char *thread_name(const struct profile *profile, thread_id id);
