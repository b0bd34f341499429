/* A call stack as it is captured, before its addresses have names. */
#pragma once

#include "profile/profile.h"

/* Besides the catalog's ids. The address of a marker is an enum marker. */
#define OBJECT_KERNEL UINT32_MAX
#define OBJECT_MARKER (UINT32_MAX - 1)

/* Frames that stand for what is not known. */
enum marker {
    MARKER_CUT_STACK,      /* the outermost frame of a cut stack */
    MARKER_UNKNOWN_KERNEL, /* kernel time with an unknown caller */
    MARKER_UNKNOWN_WAIT,
    MARKER_NOT_SAMPLED,
    /* Time in tacho's own code, with --calls. */
    MARKER_CALL_COUNTING,
    MARKER_ENGINE,
};

/* The address is the object's own, or the process's for CATALOG_ANONYMOUS. In a caller it lies inside the call
 * instruction, so that it has the call's line. */
struct stack_frame {
    uint64_t address;
    uint32_t object;
};

struct stack {
    ARRAY(struct stack_frame) frames; /* innermost first */
    enum stack_quality quality;
};
