/* The supervisor's end of a channel: one request or reply a packet, with descriptors beside it. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "engine/shared.h"

MUST_CHECK struct error *wire_create(int *ours, int *theirs);

/* Returns false when the other end has closed. The descriptor is -1 if none came. */
bool wire_receive(int socket, struct engine_request *request, int *fd);

/* An engine that has died meanwhile is noticed by the next receive. */
void wire_reply(int socket, struct engine_reply reply, const int *fds, size_t fd_count);
