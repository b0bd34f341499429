/* The accounts of one master and its workers. A worker's stack does not say what its master is doing, and their samples
 * are not taken at the same moments. But a worker spends as long in each phase as its master does. So the master's time
 * is owed to each worker, and a worker's sample goes to a phase that it still owes. Where phases are long, that is the
 * master's current one; where they are shorter than a sample, the shares still come out right. */
#pragma once

#include "base/map.h"
#include "collect/openmp/shapes.h"

enum { SERIAL_PHASE = 0 };

/* Of one member in one phase, in nanoseconds that fade. */
struct account {
    double owed, idle, overhead;
};

/* Serial code, or a parallel region by one path of calls. */
struct phase {
    location_list opener; /* the frames that lead to the region */
    location_id body;
    function_id region; /* the outermost one; 0 for serial code */
    bool is_nested;
    ARRAY(struct account) accounts; /* by member */
    double least_idle;              /* of any member */
    double idle_samples, busy_samples, resumptions;
    int64_t last_used;
};

struct member {
    thread_id thread;
    int64_t seen_until;
    bool was_idle;
};

struct team {
    ARRAY(struct phase) phases;
    ARRAY(struct member) members;
    struct map phases_by_node, places_by_thread;
    uint32_t current; /* the master's phase */
    uint32_t size;    /* the most members that were seen at once */
    int64_t interval, now, next_fading;
    bool has_begun, has_nested;
};

void team_init(struct team *team, int64_t interval);
void team_deinit(struct team *team);

/* Forgets old phases and members. Phases are renumbered, and the profile's nodes may have been. */
void team_begin_batch(struct team *team, struct profile *profile);

/* Finds or adds the phase of the region that `count` frames opened. `outer` is 0 unless it is nested. */
uint32_t team_phase(struct team *team, struct profile *profile, const location_id *frames, size_t count,
                    location_id body, function_id outer);

/* The calls below come in order of time, and each sample begins with this one. */
uint32_t team_meet(struct team *team, thread_id thread, int64_t time, int64_t length);

void team_follow_master(struct team *team, uint32_t phase, int64_t length);

uint32_t team_phase_of_idler(const struct team *team, uint32_t member);

/* `function` is the outermost of the worker's own. SERIAL_PHASE if no region is known. */
uint32_t team_phase_of_worker(const struct team *team, const struct profile *profile, uint32_t member,
                              function_id function);

void team_book_busy(struct team *team, uint32_t member, uint32_t phase, int64_t length);

/* Returns whether the time is that of forking and joining, rather than of waiting for a thread that works. */
bool team_book_idle(struct team *team, uint32_t member, uint32_t phase, int64_t length);
