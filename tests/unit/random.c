#include "support.h"

static unsigned short generator[3];

void random_seed(uint64_t seed) {
    seed = hash_mix(seed + 1);
    memcpy(generator, &seed, sizeof generator);
}

uint64_t random_word(void) {
    uint64_t high = (uint32_t)jrand48(generator);
    return high << 32 | (uint32_t)jrand48(generator);
}

uint32_t random_below(size_t bound) {
    return (random_word() >> 8) % bound;
}

#define ANY(table) random_below(profile->table.count)

static string_id random_string(struct profile *profile) {
    char bytes[8] = {0};
    for (size_t i = random_below(sizeof bytes); i > 0; i--)
        bytes[i - 1] = (char)(1 + random_below(UINT8_MAX));
    return profile_string(profile, bytes);
}

static int64_t random_count(void) {
    return random_below(8) ? (int64_t)random_below(100) : ABSENT;
}

static const int64_t *random_costs(void) {
    static int64_t costs[PROFILE_MAX_EVENTS];
    for (size_t i = 0; i < 8; i++)
        costs[i] = random_below(4) ? (int64_t)(random_word() >> (24 + random_below(40))) - 2 : ABSENT;
    return costs;
}

static void add_dimensions(struct profile *profile) {
    profile_add_run(profile, (struct run){.start_time = (int64_t)random_word(),
                                          .command = random_string(profile),
                                          .sampler = random_string(profile),
                                          .interval = random_below(9999)});
    profile_add_process(
        profile,
        (struct process){.run = ANY(runs), .pid = random_word(), .executable = ANY(objects), .count = random_below(3)});
    profile_add_thread(profile,
                       (struct thread){ANY(processes), random_word(), random_string(profile), 0, random_below(4)});
    profile_add_part(profile, (struct part){ANY(runs), random_below(9), random_string(profile)});
    profile_intern_object(profile, (struct object){.path = random_string(profile), random_string(profile)});
    profile_intern_function(profile, (struct function){.address = random_word(),
                                                       .size = random_word(),
                                                       .name = random_string(profile),
                                                       .object = ANY(objects),
                                                       .file = random_string(profile)});
    profile_intern_inline_frame(
        profile, (struct inline_frame){ANY(functions), random_string(profile), random_word(), ANY(inline_frames)});
    profile_add_cache(profile, (struct cache){UINT64_C(1) << 32, (run_id)profile->runs.count - 1,
                                              profile_string(profile, "LL"), 8, 64});
    profile_add_usage(profile, ANY(runs), "peak", (int64_t)random_word(), "bytes");
    profile_warn(profile, "doubt %u", random_below(3));
}

static void add_facts(struct profile *profile) {
    profile_add_location(profile, (struct location){random_below(4), ANY(functions), random_below(2), random_below(3),
                                                    ANY(inline_frames)});
    profile_intern_node(profile, (struct stack_node){ANY(nodes), ANY(locations)});
    profile_add_sample(profile,
                       (struct sample){(int64_t)random_word(), random_count(), random_below(11), random_below(7),
                                       ANY(threads), ANY(parts), ANY(nodes), random_below(10), ANY(functions)},
                       random_costs());
    profile_add_self_cost(profile, (struct self_cost){ANY(threads), ANY(parts), ANY(locations)}, random_costs());
    profile_add_call(profile, (struct call){random_count(), ANY(threads), ANY(parts), ANY(locations), ANY(locations)},
                     random_costs());
    profile_add_jump(profile, (struct jump){random_count(), random_count(), ANY(threads), ANY(parts), ANY(locations),
                                            ANY(locations), random_below(2)});
    profile_add_function_total(profile, (struct function_total){ANY(threads), ANY(parts), ANY(functions)},
                               random_costs());
}

void grow_randomly(struct profile *profile, size_t size) {
    if (profile->events.count < 8) {
        CLEANUP_FREE char *name = must_asprintf("event%zu", profile->events.count);
        profile_add_event(profile, name, "count", NULL, 1);
    }
    for (size_t i = 0; i < size; i++) {
        if (i % 8 == 0)
            add_dimensions(profile);
        add_facts(profile);
    }
}

struct profile *random_profile(uint64_t seed, size_t size) {
    random_seed(seed);
    struct profile *profile = profile_create();
    grow_randomly(profile, size / 2);
    grow_randomly(profile, size / 2);
    return profile;
}
