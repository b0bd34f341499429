/* What one stack says about OpenMP, with the runtime's frames taken out. */
#pragma once

#include "collect/openmp/entries.h"
#include "collect/sample/stack_namer.h"

typedef ARRAY(location_id) location_list;

struct opened_region {
    size_t depth;     /* how many of the shape's frames lead to it */
    location_id body; /* in the outlined function, or in the opener where that is not known */
};

struct shape {
    location_list frames; /* the program's, outermost first. A worker's begin where the runtime calls it. */
    location_list kernel; /* below the runtime's frames */
    ARRAY(struct opened_region) regions;    /* that this thread opened, outermost first */
    const struct openmp_activity *activity; /* NULL in the program's own code */
    object_id runtime;                      /* that the activity is in */
    bool is_worker;
    bool starts_in_region;  /* a worker that runs a region's body, rather than a task */
    bool is_calling_system; /* the runtime is in the C library or the kernel, for something other than to yield */
};

struct shape_reader;
struct shape_reader *shape_reader_create(struct profile *profile, struct stack_namer *namer);
void shape_reader_destroy(struct shape_reader *reader);

/* Whether the profile has any of a runtime's code so far. */
bool shape_reader_has_met_runtime(struct shape_reader *reader);

/* Valid until the next call. */
const struct shape *shape_reader_read(struct shape_reader *reader, node_id node);

bool is_outlined_function(const struct profile *profile, function_id function);
