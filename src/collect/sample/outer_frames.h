/* The last stack of each thread that was too deep for its copy. When the live process can no longer supply the outer
 * frames of a later one, they are taken from here if the two have one function's frame at one address. */
#pragma once

#include "unwind/unwinder.h"

enum { REMEMBERED_THREADS = 32 };

struct remembered_stack {
    pid_t tid;
    uint64_t last_use;
    bool is_guessed;
    ARRAY(struct unwound_frame) frames;
};

/* All zeros is empty. */
struct outer_frames {
    struct remembered_stack stacks[REMEMBERED_THREADS];
    uint64_t uses;
};

void outer_frames_deinit(struct outer_frames *outer);

void outer_frames_remember(struct outer_frames *outer, pid_t tid, const struct unwinding *unwinding);

/* Completes a cut stack, or returns false and leaves it as it is. */
bool outer_frames_join(struct outer_frames *outer, pid_t tid, struct unwinding *unwinding);
