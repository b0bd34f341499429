/* The last few deep stacks of each thread. When a later one is too deep for its copy, and the live process can no
 * longer supply its outer frames, they are taken from here if the two have one function's frame at one address. */
#pragma once

#include "unwind/unwinder.h"

enum { REMEMBERED_STACKS = 48 };

struct remembered_stack {
    pid_t tid;
    uint64_t last_use;
    bool is_guessed;
    ARRAY(struct unwound_frame) frames;
};

/* All zeros is empty. */
struct outer_frames {
    struct remembered_stack stacks[REMEMBERED_STACKS];
    uint64_t uses;
};

void outer_frames_deinit(struct outer_frames *outer);

/* Takes a stack that reached its root, and keeps it if it is deep. */
void outer_frames_remember(struct outer_frames *outer, pid_t tid, const struct unwinding *unwinding);

/* Completes a cut stack, or returns false and leaves it as it is. */
bool outer_frames_join(struct outer_frames *outer, pid_t tid, struct unwinding *unwinding);
