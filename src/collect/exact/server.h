/* Answers the engines of a process tree, each of which waits for its answer, until the first process ends. */
#pragma once

#include <poll.h>

#include "collect/child.h"
#include "collect/exact/choice.h"
#include "collect/exact/engine_files.h"
#include "collect/exact/notices.h"
#include "collect/exact/scribe.h"

struct connection {
    int socket;
    struct image *image; /* NULL until its engine has started */
    uint64_t blocks_at_dump;
};

struct server {
    const struct engine_files *files;
    struct catalog *catalog;
    struct harvest *harvest;
    struct destination *destination;
    struct choice *choice;
    struct outlet *outlet; /* if there is one, the destination is unused */
    struct engine_settings settings;
    /* In place of the harvest, the destination and the scribe: is handed each image for good. */
    void (*take_image)(void *context, struct image *image);
    void *context;

    struct scribe *scribe; /* NULL until the command has proved able to start */
    struct notices notices;
    ARRAY(struct connection) connections;
    struct error *failure;

    struct control_server *control;
    int64_t start, next_block_count;
    uint32_t dump_count, resume_count;
    bool is_paused; /* the engines count on, and what they count is discarded */
};

/* Takes over the first engine's channel. When it returns, every image has been harvested. */
MUST_CHECK struct error *server_run(struct server *server, struct child *child, int channel);

/* For a loop of the caller's own: appends the connections, and serves those that a poll of them has found ready. */
typedef ARRAY(struct pollfd) poll_list;
void server_watch(const struct server *server, poll_list *watched);
void server_serve(struct server *server, const struct pollfd *polled);
void server_close_connections(struct server *server);

/* Why the command did not start. May set tacho's exit status from the child's. */
MUST_CHECK struct error *server_explain_false_start(const struct server *server, int status, int *error_status);
