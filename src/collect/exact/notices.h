/* What the engines have had to say to the user. */
#pragma once

#include "engine/shared.h"
#include "profile/profile.h"

struct notice {
    enum engine_request_kind kind;
    int32_t pid;
    char *text;
};

struct notices {
    ARRAY(struct notice) list;
    size_t left_out;
};

void notices_deinit(struct notices *notices);
void notices_add(struct notices *notices, const struct engine_request *request);
void notices_warn(const struct notices *notices, struct profile *profile);
