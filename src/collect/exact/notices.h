/* What the engines have had to say to the user. */
#pragma once

#include <pthread.h>

#include "engine/shared.h"
#include "profile/profile.h"

struct notice {
    enum engine_request_kind kind;
    int32_t pid;
    char *text;
};

/* The server adds to them, and the scribe reads them for its checkpoints. */
struct notices {
    pthread_mutex_t lock;
    ARRAY(struct notice) list;
    size_t left_out;
};

void notices_deinit(struct notices *notices);
void notices_add(struct notices *notices, const struct engine_request *request);
void notices_warn(struct notices *notices, struct profile *profile);
