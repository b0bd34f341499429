#include "collect/openmp/entries.h"

#include <fnmatch.h>
#include <string.h>

const struct openmp_activity openmp_joining = {OPENMP_IMBALANCE, OPENMP_FRAME_PREFIX "wait: load imbalance]"};
const struct openmp_activity openmp_forking = {OPENMP_OVERHEAD, OPENMP_FRAME_PREFIX "overhead: fork and join]"};
const struct openmp_activity openmp_idling = {OPENMP_INSUFFICIENT, OPENMP_FRAME_PREFIX "wait: serial code]"};
const struct openmp_activity openmp_unknown = {OPENMP_OTHER, OPENMP_FRAME_PREFIX "runtime]"};

#define WAIT(time, what)                            \
    &(const struct openmp_activity) {               \
        time, OPENMP_FRAME_PREFIX "wait: " what "]" \
    }
#define OVERHEAD(what)                                             \
    &(const struct openmp_activity) {                              \
        OPENMP_OVERHEAD, OPENMP_FRAME_PREFIX "overhead: " what "]" \
    }

/* The first that matches counts. Fortran's names end with an underscore. */
static const struct {
    const char *pattern;
    const struct openmp_activity *activity;
} entries[] = {
    {"@(GOMP_parallel*|GOMP_teams_reg|__kmpc_fork_@(call*|teams))", &openmp_joining},
    /* It ends a combined parallel loop, and waits for the other threads' shares. */
    {"__kmpc_reduce_nowait", WAIT(OPENMP_IMBALANCE, "load imbalance")},
    {"GOMP_@(barrier*|@(loop|sections)_end?(_cancel)|single_copy_*|workshare_task_reduction_unregister)",
     WAIT(OPENMP_BARRIER, "barrier")},
    {"__kmpc_@(barrier*|cancel_barrier|?(end_)reduce|copyprivate*)", WAIT(OPENMP_BARRIER, "barrier")},
    {"@(GOMP_critical_*|__kmpc_?(end_)critical*)", WAIT(OPENMP_SYNC, "critical")},
    {"@(GOMP|__kmpc)_atomic_*", WAIT(OPENMP_SYNC, "atomic")},
    /* GCC's ordered loops wait for their turn when they ask for the next chunk. */
    {"@(GOMP_@(ordered_*|doacross_*|loop_?(ull_)ordered_*_next)|__kmpc_@(?(end_)ordered|doacross_@(wait|post)))",
     WAIT(OPENMP_SYNC, "ordered")},
    {"@(omp|__kmpc)_@(set|unset|test)_?(nest_)lock?(_)", WAIT(OPENMP_SYNC, "lock")},
    {"@(GOMP_@(taskwait*|taskgroup_end|taskloop*)|__kmpc_@(omp_taskwait*|omp_wait_deps|end_taskgroup))",
     WAIT(OPENMP_SYNC, "tasks")},
    {"@(GOMP_task*|__kmpc_?(omp_)task*)", OVERHEAD("tasks")},
    {"@(GOMP_@(loop|sections)_*|__kmpc_@(dispatch|for_static|dist_for_static)_*)", OVERHEAD("loop scheduling")},
    {"@(GOMP_*|__kmpc_*|omp_get_@(thread_num|num_threads)?(_))", OVERHEAD("other calls")},
    /* Such as the clock, which a serial program would read too. */
    {"@(omp|kmp)_*", &(const struct openmp_activity){OPENMP_WORK, NULL}},
};

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

const struct openmp_activity *openmp_entry_named(const char *symbol) {
    /* LLVM's versioned entries are aliases of functions with this prefix. */
    static const char alias_prefix[] = "__kmp_api_";
    if (strncmp(symbol, alias_prefix, strlen(alias_prefix)) == 0)
        symbol += strlen(alias_prefix);
    for (size_t i = 0; i < LENGTH_OF(entries); i++)
        if (matches(entries[i].pattern, symbol))
            return entries[i].activity;
    return NULL;
}

bool is_openmp_library(const char *path) {
    return matches("lib@(gomp|omp|iomp5)[.-]*", basename(path));
}

/* Programs call their own functions omp_this and omp_that, so only the busy ones of that family are taken. */
bool is_openmp_symbol(const char *symbol) {
    return matches("@(GOMP_*|gomp_*|__kmp*|_Z*__kmp_*|omp_@(set|unset|test)_?(nest_)lock?(_))", symbol);
}
