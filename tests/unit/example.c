/* golden/format-1.tacho holds this profile, so it must not change.
 *
 *   function            self  inclusive  called
 *   _start               100  2,000,000
 *   main               9,900  1,999,900  once by _start
 *   fib            1,500,000  1,500,000  once by main, and 2,000 times by itself from two sites on one line
 *   helper in a.c    400,000    400,000  10 times by main; a quarter of it is inlined from a.h
 *   helper in b.c     90,000     90,000  by main before counting began
 */
#include "support.h"

static function_id add_function(struct profile *profile, const char *name, const char *file, uint64_t address,
                                int64_t inclusive) {
    struct function function = {.address = address, .size = 0x80, .object = 1, .line = file ? 2 : 0};
    function.name = function.symbol = profile_string(profile, name);
    function.file = profile_string(profile, file);
    function_id id = profile_intern_function(profile, function);
    profile_add_function_total(profile, (struct function_total){1, 0, id}, &inclusive);
    return id;
}

static location_id at(struct profile *profile, function_id id, uint64_t offset, uint32_t line) {
    const struct function *function = &profile->functions.items[id];
    return profile_intern_location(profile, (struct location){function->address + offset, id, function->file, line, 0});
}

static void add_self(struct profile *profile, location_id location, int64_t cost) {
    profile_add_self_cost(profile, (struct self_cost){1, 0, location}, &cost);
}

static void add_call(struct profile *profile, location_id site, function_id callee, int64_t count, int64_t cost) {
    profile_add_call(profile, (struct call){count, 1, 0, site, at(profile, callee, 0, 2)}, &cost);
}

static void add_run(struct profile *profile) {
    struct run run = {.start_time = INT64_C(1700000000000000000), .ending = RUN_EXITED, .status = 3};
    run.command = profile_string(profile, "./demo 'two words'");
    run.host = profile_string(profile, "node1");
    run.cpu = profile_string(profile, "Example CPU");
    run.collector = profile_string(profile, "count");
    run.version = profile_string(profile, "0.1.0");
    run.sampler = profile_string(profile, "perf");
    run.interval = 1000000;
    run_id id = profile_add_run(profile, run);
    process_id process =
        profile_add_process(profile, (struct process){id, 41, 40, run.command, run.host, true, 7, 1, 1, 0});
    profile_add_thread(profile, (struct thread){process, 41, profile_string(profile, "demo"), .count = 2});
    profile_add_part(profile, (struct part){id, 1, profile_string(profile, "set-up")});
    profile_add_usage(profile, id, "peak resident size", 4096, "bytes");
    struct object object = {.path = profile_string(profile, "/opt/demo")};
    object.build_id = profile_string(profile, "0123abcd");
    profile_intern_object(profile, object);
}

static location_id add_inlined_location(struct profile *profile, function_id outer) {
    struct function body = {.object = 1, .line = 1, .name = profile_string(profile, "square")};
    body.file = profile_string(profile, "a.h");
    struct inline_frame frame = {profile_intern_function(profile, body), profile_string(profile, "a.c"), 4, 0};
    return profile_add_location(
        profile, (struct location){0x1310, outer, body.file, 1, profile_intern_inline_frame(profile, frame)});
}

struct profile *example_profile(void) {
    struct profile *profile = profile_create();
    profile_add_event(profile, "Ir", "count", "instructions", 1);
    add_run(profile);
    function_id start = add_function(profile, "_start", NULL, 0x1000, 2000000);
    function_id entry = add_function(profile, "main", "main.c", 0x1100, 1999900);
    function_id fib = add_function(profile, "fib", "main.c", 0x1200, 1500000);
    function_id helper_a = add_function(profile, "helper", "a.c", 0x1300, 400000);
    function_id helper_b = add_function(profile, "helper", "b.c", 0x1400, 90000);

    add_self(profile, at(profile, start, 0, 0), 100);
    add_self(profile, at(profile, entry, 0, 2), 9900);
    add_self(profile, at(profile, fib, 0, 2), 1000000);
    add_self(profile, at(profile, fib, 0, 2), 500000);
    add_self(profile, at(profile, helper_a, 0, 2), 200000);
    add_self(profile, add_inlined_location(profile, helper_a), 100000);
    add_self(profile, at(profile, helper_a, 0x20, 5), 100000);
    add_self(profile, at(profile, helper_b, 0, 2), 90000);

    add_call(profile, at(profile, start, 0x10, 0), entry, 1, 1999900);
    add_call(profile, at(profile, entry, 0x10, 3), fib, 1, 1500000);
    add_call(profile, at(profile, fib, 0x10, 4), fib, 1000, 0);
    add_call(profile, at(profile, fib, 0x20, 4), fib, 1000, 0);
    add_call(profile, at(profile, entry, 0x20, 4), helper_a, 10, 400000);
    add_call(profile, at(profile, entry, 0x30, 5), helper_b, 0, 90000);
    profile_add_jump(profile, (struct jump){9, 8, 1, 1, 3, 2, true});
    node_id outermost = profile_intern_node(profile, (struct stack_node){0, 2});
    node_id innermost = profile_intern_node(profile, (struct stack_node){outermost, 3});
    profile_add_sample(profile, (struct sample){1000, 2, STATE_IO, STACK_GUESSED, 1, 1, .node = innermost},
                       &(int64_t){ABSENT});
    profile_warn(profile, "child 42 lives on");
    return profile;
}
