#include "collect/exact/steering.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "collect/exact/inspection.h"

void steering_adopt(const struct server *server, struct image *image) {
    image->log->shared->settings = server->settings;
    image->log->shared->resume_count = server->resume_count;
    image->events = event_set_of(server->settings.events);
    image->is_paused = server->is_paused;
}

/* A thread takes up a resume only when it next runs, and until then its doorbell is 0. */
static bool is_switched_on(const struct server *server, const struct engine_thread_header *header) {
    uint32_t wanted = server->settings.resumed_switches;
    uint32_t switches = header->thread_count ? header->switches : server->settings.switches;
    return (switches & wanted) == wanted || (server->resume_count && !header->doorbell);
}

static const char *output_name(const struct server *server) {
    return server->outlet ? server->outlet->name : server->destination->path;
}

static char *describe_status(const struct server *server) {
    size_t processes = 0;
    bool is_on = false;
    array_for_each (connection, &server->connections) {
        struct counter_file file;
        processes += connection->image != NULL;
        for (size_t index = 0; connection->image && image_thread(connection->image, index, &file); index++)
            is_on |= is_switched_on(server, file.header);
    }
    return must_asprintf("%s: part %u of %s, %zu %s, %.1f s", is_on && !server->is_paused ? "counting" : "paused",
                         server->dump_count + 1, output_name(server), processes,
                         processes == 1 ? "process" : "processes", (double)(monotonic_now() - server->start) / SECOND);
}

static void steer_image(const struct server *server, struct image *image, enum control_verb verb, const char *label) {
    if (verb == CONTROL_DUMP && server->outlet)
        scribe_deliver(server->scribe, image, (struct excerpt){EXCERPT_DUMP, DUMP_BY_CONTROL, .label = label});
    else if (verb == CONTROL_DUMP)
        image_dump(image, ALL_THREADS, server->dump_count);
    else if (verb == CONTROL_ZERO)
        image_zero(image, ALL_THREADS);
    else
        image_set_paused(image, server->is_paused);
    if (verb == CONTROL_RESUME)
        image_announce_resume(image, server->resume_count);
}

/* The command's own process, or failing that any. */
static struct image *find_image(const struct server *server, pid_t pid) {
    struct image *found = NULL;
    array_for_each (connection, &server->connections)
        if (connection->image && (!found || connection->image->log->shared->pid == pid))
            found = connection->image;
    return found;
}

static void print_identity(FILE *stream, const struct server *server, struct image *image) {
    CLEANUP_FREE char *command = text_printable(image->command);
    fprintf(stream, "%d %s %s", image->log->shared->pid, server->outlet ? server->outlet->name : "count", command);
}

static void print_statistics(FILE *stream, const struct server *server, struct image *image) {
    CLEANUP_FREE char *status = describe_status(server);
    CLEANUP_FREE char *printable = text_printable(status);
    fprintf(stream, "  State: %s\n  Number of threads: %zu\n  Basic blocks executed: %" PRIu64, printable,
            image_thread_count(image), count_executed_blocks(image));
}

static struct error *inspect(const struct server *server, enum control_verb verb, char **answer) {
    struct image *image = find_image(server, (pid_t)server->harvest->first_pid);
    if (!image)
        return error_create("no counted process is running at this moment");
    size_t size;
    CLEANUP_FCLOSE FILE *stream = allocated(open_memstream(answer, &size));
    if (verb == CONTROL_IDENTITY)
        print_identity(stream, server, image);
    else if (verb == CONTROL_STATISTICS)
        print_statistics(stream, server, image);
    else
        scribe_print(server->scribe, image, verb == CONTROL_TOTALS ? print_open_totals : print_backtraces, stream);
    return NULL;
}

void steering_dump_by_blocks(struct server *server) {
    /* Summing the counters takes at most a tenth of the server's time. */
    enum { REST_PER_WORK = 10 };
    int64_t start = monotonic_now(), work = 0;
    if (start < server->next_block_count)
        return;
    array_for_each (connection, &server->connections) {
        int64_t before = monotonic_now();
        uint64_t blocks = connection->image ? count_executed_blocks(connection->image) : 0;
        work += monotonic_now() - before;
        if (blocks < connection->blocks_at_dump || blocks - connection->blocks_at_dump < server->outlet->dump_blocks)
            continue;
        connection->blocks_at_dump = blocks;
        scribe_deliver(server->scribe, connection->image, (struct excerpt){EXCERPT_DUMP, .cause = DUMP_BY_BLOCKS});
    }
    server->next_block_count = start + REST_PER_WORK * work;
}

struct error *steering_obey(void *context, enum control_verb verb, const char *label, char **answer) {
    struct server *server = context;
    if (verb >= CONTROL_BACKTRACE)
        return inspect(server, verb, answer);
    server->dump_count += verb == CONTROL_DUMP;
    server->resume_count += verb == CONTROL_RESUME;
    if (verb == CONTROL_PAUSE || verb == CONTROL_RESUME)
        server->is_paused = verb == CONTROL_PAUSE;
    array_for_each (connection, &server->connections)
        if (connection->image && verb != CONTROL_STATUS)
            steer_image(server, connection->image, verb, label);
    if (verb == CONTROL_DUMP) {
        if (!server->outlet)
            scribe_dump(server->scribe, server->dump_count, label, true);
        *answer = must_asprintf("ended part %u of %s", server->dump_count, output_name(server));
    } else if (verb == CONTROL_ZERO) {
        scribe_zero(server->scribe);
        *answer = must_asprintf("zeroed part %u of %s", server->dump_count + 1, output_name(server));
    } else {
        *answer = describe_status(server);
    }
    return NULL;
}
