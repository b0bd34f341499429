/* The profile model: two families of facts over shared dimensions.
 *
 * Stacks are a prefix tree of locations and timed samples. The graph is self cost by location, calls by site and
 * target, jumps, and each function's inclusive total. Several fact rows with one key are summed.
 *
 * An id is a row's index in its table. Row 0 of every dimension but events is all zeros and means "unknown" or "none",
 * and string 0 is "", so a field left out of an initialiser is unknown and every id can be looked up.
 * Addresses are the object's own, as its symbol table has them: the run-time address less the load bias. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/intern.h"

enum { PROFILE_MAX_EVENTS = 64, PROFILE_MAX_STRING = 4 << 20 };

/* A cost or a count that was not measured, which differs from zero. */
#define ABSENT INT64_MIN

/* The events of every recorded run. */
#define EVENT_NAME_CPU "cpu"
#define EVENT_NAME_WALL "wall"

/* The object of the time that `record --calls` spent in tacho's own code. */
#define OBJECT_NAME_TACHO "[tacho]"

/* The names of the frames that stand for an OpenMP runtime's own begin with this. */
#define OPENMP_FRAME_PREFIX "[OpenMP "

typedef uint32_t string_id, event_id, run_id, process_id, thread_id, part_id, object_id, function_id, inline_id,
    location_id, node_id;

struct event {
    string_id name;
    string_id unit; /* "count", "nanoseconds" */
    string_id description;
    uint32_t scale; /* a stored cost divided by this is in the unit; at least 1 */
};

enum run_ending { RUN_ENDING_UNKNOWN, RUN_EXITED, RUN_KILLED };

/* One use of a collector. A sum of profiles has several. */
struct run {
    int64_t start_time; /* nanoseconds since 1970 UTC */
    string_id command;  /* as a shell would take it */
    string_id host;
    string_id cpu;
    string_id collector; /* "count" */
    string_id version;   /* tacho's */
    uint32_t ending;     /* enum run_ending */
    uint32_t status;     /* the exit status, or the signal's number */
    string_id sampler;   /* "perf" or "ptrace" */
    int64_t interval;    /* nanoseconds of CPU time between samples */
};

struct process {
    run_id run;
    uint32_t pid;
    uint32_t parent_pid;
    string_id command;
    string_id host;
    uint32_t has_rank;
    uint32_t rank;
    object_id executable;
    uint32_t count;      /* how many processes are folded into this row; 0 means 1 */
    uint32_t rank_count; /* of its job, or 0 */
};

struct thread {
    process_id process;
    uint32_t tid;
    string_id name;
    uint32_t count; /* how many threads are folded into this row; 0 means 1 */
    uint32_t team;  /* the most threads at once in the OpenMP team that it leads, or 0 */
};

/* A stretch of a run between two dumps. Facts of a run with no dumps have part 0. */
struct part {
    run_id run;
    uint32_t number;
    string_id label;
};

struct object {
    string_id path;
    string_id build_id; /* lower-case hex */
    int64_t modified;   /* when its file was last written, in nanoseconds since 1970 UTC */
    uint64_t checksum;  /* only where it has no build id: the file's size << 32 | its CRC-32 */
};

struct function {
    uint64_t address; /* address and size are 0 for a function with no known code of its own */
    uint64_t size;
    string_id name;   /* as in the source */
    string_id symbol; /* the linkage name */
    object_id object;
    string_id file;
    uint32_t line;
    string_id context; /* its recursion level or nearest callers, where they are kept apart */
};

/* One link of an inline chain: `function` was inlined at call_file:call_line. */
struct inline_frame {
    function_id function;
    string_id call_file;
    uint32_t call_line;
    inline_id parent; /* the inlined body that holds this call, with a lower id; 0 for the physical function */
};

struct location {
    uint64_t address;
    function_id function; /* the physical function */
    string_id file;       /* file and line are those of the innermost inlined body */
    uint32_t line;
    inline_id inlined; /* the innermost link */
};

struct stack_node {
    node_id parent; /* a lower id; 0 for an outermost frame */
    location_id location;
};

/* What a sampled thread was doing. From STATE_RUN_QUEUE on, it was waiting. */
enum thread_state {
    STATE_UNKNOWN,
    STATE_USER,
    STATE_KERNEL,
    STATE_RUN_QUEUE,
    STATE_SLEEP,
    STATE_IO,
    STATE_LOCK,
    STATE_POLL,
    STATE_OTHER_WAIT, /* for a child or a signal, or stopped */
};

/* How far a stack can be trusted, best first. */
enum stack_quality {
    STACK_COMPLETE,
    STACK_INFERRED, /* its outer frames were read from the thread a moment later */
    STACK_GUESSED,  /* a return address was found by searching */
    STACK_CUT,      /* it does not reach the thread's first function */
    STACK_MISSING,  /* only the time is known */
};

static inline bool state_is_waiting(uint32_t state) {
    return state >= STATE_RUN_QUEUE;
}

/* What the time of a thread in an OpenMP team went to. */
enum openmp_time {
    OPENMP_NO_TEAM,
    OPENMP_WORK,
    OPENMP_OVERHEAD,
    OPENMP_IMBALANCE,
    OPENMP_INSUFFICIENT,
    OPENMP_BARRIER,
    OPENMP_SYNC,
    OPENMP_OTHER,
    OPENMP_TIMES,
};

struct sample {
    int64_t time;     /* of its start, in nanoseconds since the run's start, or ABSENT */
    int64_t count;    /* how many observations it stands for; 0 for time known only from the kernel's totals */
    uint32_t state;   /* enum thread_state */
    uint32_t quality; /* enum stack_quality */
    thread_id thread;
    part_id part;
    node_id node;       /* the innermost frame */
    uint32_t openmp;    /* enum openmp_time */
    function_id region; /* the body of the outermost parallel region, or 0 in serial code */
};

struct self_cost {
    thread_id thread;
    part_id part;
    location_id location;
};

/* Its cost is inclusive, and only of calls that opened the callee's outermost activation. So a recursive edge has a
 * count and cost 0. A call that was already open when counting began has a cost and count 0. */
struct call {
    int64_t count; /* or ABSENT */
    thread_id thread;
    part_id part;
    location_id site;
    location_id target;
};

struct jump {
    int64_t executed;
    int64_t taken;
    thread_id thread;
    part_id part;
    location_id site;
    location_id target;
    uint32_t conditional;
};

/* Its cost is what was incurred while the function was on the stack at least once. */
struct function_total {
    thread_id thread;
    part_id part;
    function_id function;
};

/* The geometry of a simulated cache. A run of `count --cache` has three rows in `caches`: "I1", "D1" and "LL". */
struct cache {
    uint64_t size; /* in bytes, as is the line */
    run_id run;
    string_id name;
    uint32_t ways;
    uint32_t line;
};

struct usage {
    int64_t value;
    run_id run;
    string_id name;
    string_id unit;
};

struct warning {
    string_id text;
};

/* The costs of a fact table: a column for each event, beside the table's rows. Rows past a column's end are ABSENT. */
struct cost_columns {
    ARRAY(int64_t) by_event[PROFILE_MAX_EVENTS];
};

struct profile {
    struct interner strings;
    ARRAY(struct event) events;
    ARRAY(struct run) runs;
    ARRAY(struct process) processes;
    ARRAY(struct thread) threads;
    ARRAY(struct part) parts;
    ARRAY(struct object) objects;
    ARRAY(struct function) functions;
    ARRAY(struct inline_frame) inline_frames;
    ARRAY(struct location) locations;

    ARRAY(struct stack_node) nodes;
    ARRAY(struct sample) samples;
    struct cost_columns sample_costs;

    ARRAY(struct self_cost) selves;
    struct cost_columns self_costs;
    ARRAY(struct call) calls;
    struct cost_columns call_costs;
    ARRAY(struct jump) jumps;
    ARRAY(struct function_total) totals;
    struct cost_columns total_costs;

    ARRAY(struct cache) caches;
    ARRAY(struct usage) usages;
    ARRAY(struct warning) warnings;

    /* Never stored. Condensing renumbers the nodes, and takes CPU samples away from their threads. */
    uint32_t node_generation;
    ARRAY(int64_t) condensed_cpu; /* by thread */

    struct profile_index *index; /* the builder's look-up tables */
};

#define CLEANUP_PROFILE CLEANUP(cleanup_profile)

struct profile *profile_create(void);
/* It has the same ids. */
struct profile *profile_copy(const struct profile *profile);
/* Accepts NULL. */
void profile_destroy(struct profile *profile);

static inline void cleanup_profile(struct profile **profile) {
    profile_destroy(*profile);
}

/* Never NULL, and valid for as long as the profile. */
static inline const char *profile_text(const struct profile *profile, string_id id) {
    return interner_text(&profile->strings, id);
}

bool profile_find_event(const struct profile *profile, const char *name, event_id *found);

static inline int64_t cost_at(const struct cost_columns *costs, event_id event, size_t row) {
    return row < costs->by_event[event].count ? costs->by_event[event].items[row] : ABSENT;
}

/* A sum is ABSENT only if all its terms are. */
static inline int64_t cost_add(int64_t left, int64_t right) {
    return left == ABSENT ? right : right == ABSENT ? left : left + right;
}

static inline int64_t cost_or_zero(int64_t cost) {
    return cost == ABSENT ? 0 : cost;
}
