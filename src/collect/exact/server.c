#include "collect/exact/server.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/exact/memory_file.h"
#include "collect/exact/steering.h"
#include "collect/exact/wire.h"

struct answer {
    struct engine_reply reply;
    int fds[ENGINE_MOST_DESCRIPTORS];
};

static struct error *open_connection(struct server *server, struct image *image, int *theirs) {
    int ours;
    TRY(wire_create(&ours, theirs));
    array_push(&server->connections, (struct connection){ours, .image = image});
    return NULL;
}

static struct error *begin_profile(struct server *server) {
    if (!server->outlet)
        TRY(destination_begin(server->destination));
    return scribe_start(server->harvest, server->destination, server->outlet, &server->notices, &server->scribe);
}

static struct error *answer_start(struct server *server, struct connection *connection,
                                  const struct engine_request *request, struct answer *answer) {
    if (server->destination && !server->scribe && (server->failure = begin_profile(server)))
        return NULL;
    answer->reply.value =
        choose_engine_capacity(request->value, server->settings.events & (ENGINE_CACHE_EVENTS | ENGINE_BRANCH_EVENTS));
    TRY(image_create(NULL, request->text, answer->reply.value, &answer->fds[0], &connection->image));
    steering_adopt(server, connection->image);
    if (server->scribe)
        scribe_watch(server->scribe, connection->image);
    answer->fds[1] = dup(server->files->decoder);
    return NULL;
}

_Static_assert((int)ENGINE_ANONYMOUS_OBJECT == CATALOG_ANONYMOUS, "the engine uses the catalog's ids");

static struct error *share_function_map(const struct binary *binary, const uint8_t *roles, bool keeps_plt, int *fd) {
    const struct function_map *functions = binary_functions(binary);
    size_t size = sizeof(struct engine_function_map) + functions->ranges.count * sizeof(struct engine_range);
    CLEANUP_FREE struct engine_function_map *map = must_malloc(size);
    *map = (struct engine_function_map){.function_count = functions->functions.count};
    array_for_each (range, &functions->ranges) {
        bool is_entry = range->start == functions->functions.items[range->function].entry;
        uint32_t flags = range->is_plt && !keeps_plt ? ENGINE_RANGE_PLT : is_entry ? ENGINE_RANGE_ENTRY : 0;
        flags |= roles ? roles[range->function] : 0;
        map->ranges[map->range_count++] = (struct engine_range){range->start, range->end, range->function, flags};
    }
    return memory_file_from_bytes("tacho-functions", map, size, fd);
}

static struct error *answer_object(struct server *server, int fd, uint64_t offset, struct answer *answer) {
    size_t known = server->catalog->binaries.count;
    answer->reply.object = catalog_add(server->catalog, fd);
    struct binary *binary = catalog_binary(server->catalog, answer->reply.object);
    if (!binary || !binary_address_of_offset(binary, offset, &answer->reply.value))
        return error_from_errno(ENOEXEC, "the mapping holds no ELF code");
    /* Choosing may read debug info, so it comes before the scribe has the binary. */
    const uint8_t *roles = choice_in_object(server->choice, answer->reply.object, binary);
    if (server->scribe && answer->reply.object == known)
        scribe_prepare(server->scribe, binary);
    return share_function_map(binary, roles, server->choice->keeps_plt, &answer->fds[0]);
}

static struct error *answer_fork(struct server *server, const struct image *parent, struct answer *answer) {
    struct image *child;
    TRY(image_create(parent, parent->command, parent->log->capacity, &answer->fds[1], &child));
    steering_adopt(server, child);
    struct error *error = image_add_thread(child, &answer->fds[2]) ?: open_connection(server, child, &answer->fds[0]);
    if (error)
        image_destroy(child);
    else if (server->scribe)
        scribe_watch(server->scribe, child);
    return error;
}

/* Where each thread has files of its own, its dumps and zeroings leave the others alone. */
static pid_t scope_of(const struct server *server, const struct engine_request *request) {
    return server->outlet && server->outlet->is_by_thread ? request->tid : ALL_THREADS;
}

static void answer_dump(struct server *server, struct image *image, const struct engine_request *request) {
    CLEANUP_FREE char *name = choice_name(server->catalog, (uint32_t)(request->value >> 32), (uint32_t)request->value);
    CLEANUP_FREE char *label = must_asprintf("%s%s", request->text, name ?: "");
    if (server->outlet) {
        scribe_deliver(server->scribe, image,
                       (struct excerpt){EXCERPT_DUMP, request->value ? DUMP_BY_FUNCTION : DUMP_BY_PROGRAM,
                                        .label = label, .tid = scope_of(server, request)});
        return;
    }
    image_dump(image, ALL_THREADS, ++server->dump_count);
    scribe_dump(server->scribe, server->dump_count, label, false);
}

static struct error *answer_request(struct server *server, struct connection *connection,
                                    const struct engine_request *request, int fd, struct answer *answer) {
    if (request->kind == ENGINE_EXEC) {
        answer->fds[1] = dup(server->files->engine);
        return open_connection(server, NULL, &answer->fds[0]);
    }
    if ((request->kind == ENGINE_START) == (connection->image != NULL))
        return error_from_errno(EPROTO, "the request is out of turn");
    switch (request->kind) {
    case ENGINE_START:
        return answer_start(server, connection, request, answer);
    case ENGINE_THREAD:
        return image_add_thread(connection->image, &answer->fds[0]);
    case ENGINE_FORK:
        return answer_fork(server, connection->image, answer);
    case ENGINE_DUMP:
        answer_dump(server, connection->image, request);
        return NULL;
    case ENGINE_ZERO:
        image_zero(connection->image, scope_of(server, request));
        return NULL;
    case ENGINE_OBJECT:
        return fd < 0 ? error_from_errno(EMFILE, "the file did not arrive")
                      : answer_object(server, fd, request->value, answer);
    default:
        return answer_object(server, -1, 0, answer);
    }
}

static void close_connection(struct server *server, size_t index, bool is_still_running) {
    struct connection *connection = &server->connections.items[index];
    if (connection->image && server->take_image)
        server->take_image(server->context, connection->image);
    else if (connection->image)
        scribe_harvest(server->scribe, connection->image, is_still_running);
    close(connection->socket);
    *connection = server->connections.items[--server->connections.count];
}

static void serve(struct server *server, size_t index) {
    int socket = server->connections.items[index].socket;
    struct engine_request request;
    CLEANUP_CLOSE int fd = -1;
    if (!wire_receive(socket, &request, &fd)) {
        close_connection(server, index, false);
        return;
    }
    if (request.kind >= ENGINE_CANNOT_RUN) {
        notices_add(&server->notices, &request);
        return;
    }
    struct answer answer;
    answer.reply = (struct engine_reply){0};
    memset(answer.fds, -1, sizeof answer.fds);
    /* The engine knows what a refusal means for the profile, and sends a notice of it. */
    CLEANUP_ERROR struct error *error =
        answer_request(server, &server->connections.items[index], &request, fd, &answer);
    struct image *image = server->connections.items[index].image;
    if (image && !image->log->executable)
        image->log->executable = answer.reply.object;
    size_t fd_count = 0;
    while (!error && fd_count < ENGINE_MOST_DESCRIPTORS && answer.fds[fd_count] >= 0)
        fd_count++;
    answer.reply.error = error ? error->errnum : 0;
    if (!server->failure)
        wire_reply(socket, answer.reply, answer.fds, fd_count);
    for (size_t i = 0; i < ENGINE_MOST_DESCRIPTORS; i++)
        cleanup_close(&answer.fds[i]);
}

void server_watch(const struct server *server, poll_list *watched) {
    array_for_each (connection, &server->connections)
        array_push(watched, (struct pollfd){connection->socket, POLLIN, 0});
}

/* Backwards, because closing a connection moves the last one into its place. */
void server_serve(struct server *server, const struct pollfd *polled) {
    for (size_t index = server->connections.count; index-- > 0;)
        if (polled[index].revents)
            serve(server, index);
}

void server_close_connections(struct server *server) {
    while (server->connections.count)
        close_connection(server, 0, true);
    array_deinit(&server->connections);
}

struct error *server_explain_false_start(const struct server *server, int status, int *error_status) {
    if (!server->notices.list.count && WIFSIGNALED(status)) {
        *error_status = -WTERMSIG(status);
        return error_create("the command was killed before it could start: %s", strsignal(WTERMSIG(status)));
    }
    if (!server->notices.list.count)
        return error_create("the engine was stopped before the command could start");
    const struct notice *notice = server->notices.list.items;
    if (notice->kind == ENGINE_CANNOT_RUN && WIFEXITED(status))
        *error_status = WEXITSTATUS(status);
    return error_create("%s", notice->text);
}

/* Returns whether anything happened. */
static bool serve_ready(struct server *server, struct child *child, int timeout) {
    CLEANUP_ARRAY poll_list watched = {0};
    server_watch(server, &watched);
    size_t signals = array_push(&watched, (struct pollfd){child->signals, POLLIN, 0});
    int control = server->scribe ? control_server_fd(server->control) : -1;
    array_push(&watched, (struct pollfd){control, POLLIN, 0});
    int ready = poll(watched.items, watched.count, timeout);
    if (watched.items[signals].revents)
        child_attend(child);
    server_serve(server, watched.items);
    if (watched.items[signals + 1].revents)
        control_server_attend(server->control, steering_obey, server);
    return ready != 0;
}

struct error *server_run(struct server *server, struct child *child, int channel) {
    /* Children that end together with the command, as on Ctrl-C, get a moment to do so. */
    enum { GRACE_ROUNDS = 100, GRACE_MILLISECONDS = 1, MOST_LAST_MESSAGES = 1000 };
    array_push(&server->connections, (struct connection){.socket = channel});
    server->start = monotonic_now();
    server->control = control_server_create(&child->pid, 1);
    bool counts_blocks = server->outlet && server->outlet->dump_blocks;
    while (!child->has_ended && !server->failure) {
        serve_ready(server, child, counts_blocks ? 1 : -1);
        if (counts_blocks)
            steering_dump_by_blocks(server);
    }
    if (server->failure)
        child_kill(child);
    for (int idle = 0, round = 0; server->connections.count && idle < GRACE_ROUNDS && round < MOST_LAST_MESSAGES;
         round++)
        idle += !serve_ready(server, child, GRACE_MILLISECONDS);

    control_server_destroy(TAKE(server->control));
    server_close_connections(server);
    if (server->scribe)
        scribe_finish(server->scribe);
    return TAKE(server->failure);
}
