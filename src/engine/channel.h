/* The socket to the supervisor. It sits on a high descriptor that the program can neither close nor replace.
 *
 * A process that outlives its supervisor, or cannot reach it, goes on running with counts that nobody reads. */
#pragma once

#include "engine/shared.h"

#include <stdbool.h>

/* Moves the descriptor out of the program's way, and makes it this process's channel. */
void channel_adopt(int descriptor);

struct channel_answer {
    struct engine_reply reply;
    int descriptors[ENGINE_MOST_DESCRIPTORS]; /* close-on-exec; the caller closes them */
};

/* Sends a request, with a descriptor unless that is -1, and waits for a reply with wanted_descriptors. Returns 0 or a
 * negative errno. The caller holds the engine lock. */
int channel_ask(struct engine_request *request, int descriptor, int wanted_descriptors, struct channel_answer *answer);

/* Sends a message that has no reply. Returns whether the supervisor got it. */
bool channel_tell(enum engine_request_kind kind, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
