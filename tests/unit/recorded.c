#include "recorded.h"

static object_id add_object(struct profile *profile, const char *path) {
    return profile_intern_object(profile, (struct object){.path = profile_string(profile, path)});
}

struct profile *recorded_profile(void) {
    struct profile *profile = profile_create();
    profile_add_event(profile, "cpu", "nanoseconds", NULL, 1);
    profile_add_event(profile, "wall", "nanoseconds", NULL, 1);
    profile_add_event(profile, "page-faults", "count", NULL, 1);
    struct run run = {.command = profile_string(profile, "./app"), .interval = MILLISECONDS(1)};
    run.collector = profile_string(profile, "record");
    run.sampler = profile_string(profile, "perf");
    profile_add_process(profile, (struct process){.run = profile_add_run(profile, run),
                                                  .pid = 100,
                                                  .command = run.command,
                                                  .executable = add_object(profile, "/opt/app")});
    return profile;
}

thread_id add_thread(struct profile *profile, process_id process, const char *name) {
    return profile_add_thread(
        profile, (struct thread){process, 99 + profile->threads.count, .name = profile_string(profile, name)});
}

node_id add_frame(struct profile *profile, node_id parent, const char *frame, uint32_t line) {
    const char *colon = strchr(frame, ':');
    CLEANUP_FREE char *path = colon ? must_strndup(frame, colon - frame) : must_strdup("/opt/app");
    struct function function = {.name = profile_string(profile, colon ? colon + 1 : frame), .size = 64};
    function.address = UINT64_C(0x100) * function.name;
    function.object = add_object(profile, path);
    function.file = colon ? 0 : profile_string(profile, "app.c");
    struct location location = {function.address + line, profile_intern_function(profile, function), function.file,
                                colon ? 0 : line, 0};
    return profile_intern_node(profile, (struct stack_node){parent, profile_intern_location(profile, location)});
}

node_id add_stack(struct profile *profile, const char *frames) {
    CLEANUP_FREE char *copy = must_strdup(frames);
    node_id node = 0;
    for (char *rest = copy; rest;)
        node = add_frame(profile, node, strsep(&rest, " "), 7);
    return node;
}

void add_time(struct profile *profile, thread_id thread, enum thread_state state, node_id node, int64_t milliseconds) {
    int64_t time = MILLISECONDS(milliseconds);
    profile_add_sample(profile, (struct sample){.count = milliseconds, .state = state, .thread = thread, .node = node},
                       (int64_t[]){state_is_waiting(state) ? 0 : time, time, 0});
}

void add_random_samples(struct profile *profile, size_t count) {
    static const char *const frames[] = {"a", "b", "c", "d", "libc.so.6:read", "libc.so.6:qsort", "[jit]:compiled"};
    for (size_t i = 0; i < count; i++) {
        struct sample sample = {.time = (int64_t)random_below(1000000), .count = random_below(4)};
        sample.state = STATE_USER + random_below(STATE_OTHER_WAIT);
        sample.quality = random_below(3) ? STACK_COMPLETE : random_below(STACK_MISSING + 1);
        sample.thread = 1 + random_below(3);
        for (size_t depth = 1 + random_below(7); depth; depth--) {
            const char *frame = frames[random_below(LENGTH_OF(frames))];
            sample.node = add_frame(profile, sample.node, frame, 1 + random_below(2));
        }
        int64_t time = 1 + random_below(MILLISECONDS(9));
        if (state_is_waiting(sample.state))
            profile_add_sample(profile, sample, (int64_t[]){0, 20 * time, 0});
        else if (random_below(5))
            profile_add_sample(
                profile, sample,
                (int64_t[]){sample.thread == 3 ? time / 99 : time, sample.thread == 3 ? time / 99 : time, 0});
        else
            profile_add_sample(profile, sample, (int64_t[]){0, 0, 64});
    }
}

struct profile *random_recording(uint64_t seed, size_t samples) {
    random_seed(seed);
    struct profile *profile = recorded_profile();
    for (int i = 0; i < 3; i++)
        add_thread(profile, 1, "worker");
    add_random_samples(profile, samples);
    return profile;
}
