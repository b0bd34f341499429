#include "collect/exact/steering.h"

#include "base/clock.h"
#include "base/memory.h"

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
                         server->dump_count + 1, server->destination->path, processes,
                         processes == 1 ? "process" : "processes", (double)(monotonic_now() - server->start) / SECOND);
}

static void steer_image(const struct server *server, struct image *image, enum control_verb verb) {
    if (verb == CONTROL_DUMP)
        image_dump(image, server->dump_count);
    else if (verb == CONTROL_ZERO)
        image_zero(image);
    else
        image_set_paused(image, server->is_paused);
    if (verb == CONTROL_RESUME)
        image_announce_resume(image, server->resume_count);
}

struct error *steering_obey(void *context, enum control_verb verb, const char *label, char **answer) {
    struct server *server = context;
    server->dump_count += verb == CONTROL_DUMP;
    server->resume_count += verb == CONTROL_RESUME;
    if (verb == CONTROL_PAUSE || verb == CONTROL_RESUME)
        server->is_paused = verb == CONTROL_PAUSE;
    array_for_each (connection, &server->connections)
        if (connection->image && verb != CONTROL_STATUS)
            steer_image(server, connection->image, verb);
    if (verb == CONTROL_DUMP) {
        scribe_dump(server->scribe, server->dump_count, label, true);
        *answer = must_asprintf("ended part %u of %s", server->dump_count, server->destination->path);
    } else if (verb == CONTROL_ZERO) {
        scribe_zero(server->scribe);
        *answer = must_asprintf("zeroed part %u of %s", server->dump_count + 1, server->destination->path);
    } else {
        *answer = describe_status(server);
    }
    return NULL;
}
