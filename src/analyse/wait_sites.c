#include "analyse/wait_sites.h"

#include <fnmatch.h>
#include <string.h>

#include "analyse/labels.h"
#include "analyse/stacks.h"

static const char runtime_objects[] =
    "@(\\[kernel]|\\[vdso]|ld-*|lib@(c|pthread|rt|stdc++|c++|gcc_s|gomp|omp|iomp5|gfortran)[.-]*)";

/* Go, Rust and C++ put runtime code in the executable, with source lines. */
static const char runtime_names[] = "@(@(runtime|syscall|internal/*|os|sync|time|net|bufio).*|?(<)@(std|core)::*)";

/* A static C library has no source lines, and only its names tell it from the program. */
static const char static_library_names[] =
    "@(_*|pthread_*|sem_*|gomp_*|GOMP_*|futex*|epoll_*|sig@(wait*|timedwait|suspend)|?(clock_)nanosleep|?(u)sleep|"
    "?(p)@(read|write)?(v|64)|?(p)@(poll|select)|wait?(3|4|id|pid)|@(recv|send)?(from|to|msg)|accept?(4)|connect|"
    "open?(at)?(64)|f@(read|write|gets|flush|sync|datasync)|get@(c|char|line|delim)|new_do_write|do_futex_wait*|"
    "do_system|system|pause|syscall|sched_yield)";

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_runtime(const struct profile *profile, function_id id) {
    const struct function *function = &profile->functions.items[id];
    const char *name = function_name(profile, id);
    return matches(runtime_objects, basename(profile_text(profile, profile->objects.items[function->object].path))) ||
           matches(runtime_names, name) || (!function->file && matches(static_library_names, name));
}

void wait_sites_init(struct wait_sites *sites, const struct profile *profile) {
    *sites = (struct wait_sites){0};
    array_resize(&sites->by_node, profile->nodes.count);
    CLEANUP_MAP struct map verdicts = {0};
    for (node_id node = 1; node < profile->nodes.count; node++) {
        function_id function = node_function(profile, node);
        if (map_get(&verdicts, function) == MAP_MISSING)
            map_set(&verdicts, function, is_runtime(profile, function));
        node_id parent = profile->nodes.items[node].parent;
        struct wait_site above = sites->by_node.items[parent];
        struct wait_site site = {node, 0};
        if (parent && map_get(&verdicts, function) && !map_get(&verdicts, node_function(profile, above.caller)))
            site = (struct wait_site){above.caller, above.callee ?: node};
        sites->by_node.items[node] = site;
    }
}

void wait_sites_deinit(struct wait_sites *sites) {
    array_deinit(&sites->by_node);
}
