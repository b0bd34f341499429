/* The entry points of GCC's and LLVM's OpenMP runtimes, and what time inside each of them means. */
#pragma once

#include "profile/profile.h"

struct openmp_activity {
    enum openmp_time time;
    const char *name; /* of the frame that stands for the runtime's own; NULL if those are kept */
};

/* A thread in a call that opens a region, or a worker between regions, has the first of these. What its teammates were
 * doing may then make it one of the other two. */
extern const struct openmp_activity openmp_joining, openmp_forking, openmp_idling;
/* Inside the runtime, by an entry that is not known. */
extern const struct openmp_activity openmp_unknown;

/* NULL if the symbol is no entry point. */
const struct openmp_activity *openmp_entry_named(const char *symbol);

bool is_openmp_library(const char *path);

/* For a runtime that is linked statically. */
bool is_openmp_symbol(const char *symbol);
