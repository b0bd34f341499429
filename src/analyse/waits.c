#include "analyse/waits.h"

#include "analyse/stacks.h"
#include "analyse/wait_sites.h"
#include "base/memory.h"

enum {
    /* A thread is idle if the busiest used this many times its CPU time... */
    IDLE_RATIO = 20,
    /* ...and itself ran for more than this part of the time, which starting up alone seldom takes. */
    BUSY_FRACTION = 50,
};

const char *wait_kind_name(uint32_t state) {
    static const char *const names[] = {[STATE_RUN_QUEUE] = "run queue",
                                        [STATE_SLEEP] = "sleep",
                                        [STATE_IO] = "I/O",
                                        [STATE_LOCK] = "lock",
                                        [STATE_POLL] = "poll"};
    return state < LENGTH_OF(names) && names[state] ? names[state] : "other";
}

static int64_t larger(int64_t left, int64_t right) {
    return left > right ? left : right;
}

struct idleness {
    bool in_process;
    bool in_run; /* counts for waits such as a shell's for its children */
};

static bool is_idle(const struct waits *waits, int64_t cpu, int64_t busiest) {
    return busiest > waits->elapsed / BUSY_FRACTION && cpu < busiest / IDLE_RATIO;
}

/* Also finds the totals. The result is by thread, and the caller frees it. */
static struct idleness *find_idle_threads(struct waits *waits, const struct profile *profile,
                                          const struct sampling *sampling) {
    size_t threads = profile->threads.count;
    CLEANUP_FREE int64_t *cpu = must_calloc(threads, sizeof *cpu);
    CLEANUP_FREE int64_t *wall = must_calloc(threads, sizeof *wall);
    for (size_t thread = 0; thread < profile->condensed_cpu.count; thread++)
        cpu[thread] = wall[thread] = profile->condensed_cpu.items[thread];
    for (size_t row = 0; row < profile->samples.count; row++) {
        thread_id thread = profile->samples.items[row].thread;
        int64_t cost = cost_or_zero(cost_at(&profile->sample_costs, sampling->cpu, row));
        waits->cpu += cost;
        cpu[thread] += cost;
        wall[thread] += cost_or_zero(cost_at(&profile->sample_costs, sampling->wall, row));
    }
    int64_t busiest = 0;
    CLEANUP_FREE int64_t *busiest_by_process = must_calloc(profile->processes.count, sizeof *busiest_by_process);
    for (size_t id = 1; id < threads; id++) {
        const struct thread *thread = &profile->threads.items[id];
        busiest = larger(busiest, cpu[id]);
        busiest_by_process[thread->process] = larger(busiest_by_process[thread->process], cpu[id]);
        waits->elapsed = larger(waits->elapsed, wall[id] / (thread->count ?: 1));
    }
    struct idleness *idle = must_calloc(threads, sizeof *idle);
    for (size_t id = 1; id < threads; id++) {
        idle[id].in_process = is_idle(waits, cpu[id], busiest_by_process[profile->threads.items[id].process]);
        idle[id].in_run = is_idle(waits, cpu[id], busiest);
    }
    return idle;
}

/* What waits must share to be one row. It has no padding. */
struct site_key {
    function_id function;
    string_id file;
    uint32_t line;
    function_id callee;
    uint32_t state;
    uint32_t idle;
};

struct gatherer {
    struct interner keys;     /* an id is a row */
    struct map share_by_pair; /* of row and thread */
    ARRAY(int64_t) shares;
};

static void gatherer_deinit(struct gatherer *gatherer) {
    interner_deinit(&gatherer->keys);
    map_deinit(&gatherer->share_by_pair);
    array_deinit(&gatherer->shares);
}

static void add_wait(struct waits *waits, struct gatherer *gatherer, const struct profile *profile,
                     struct wait_row wait, thread_id thread) {
    const struct location *place = &profile->locations.items[wait.site];
    struct site_key key = {place->function, place->file, place->line, wait.callee, wait.state, wait.idle};
    uint32_t id = interner_add(&gatherer->keys, &key, sizeof key);
    if (id == waits->rows.count)
        array_push(&waits->rows, wait);
    else
        waits->rows.items[id].time += wait.time;
    struct wait_row *row = &waits->rows.items[id];
    uint32_t share = map_get_or_set(&gatherer->share_by_pair, map_pair_key(id, thread), gatherer->shares.count);
    uint32_t folded = profile->threads.items[thread].count ?: 1;
    if (share == gatherer->shares.count) {
        array_push(&gatherer->shares, 0);
        row->threads += folded;
    }
    gatherer->shares.items[share] += wait.time;
    row->longest = larger(row->longest, gatherer->shares.items[share] / folded);
    waits->by_state[wait.state] += wait.time;
}

static int compare_rows(const void *left_row, const void *right_row) {
    const struct wait_row *left = left_row;
    const struct wait_row *right = right_row;
    int order = COMPARE(left->idle, right->idle) ?: COMPARE(right->longest, left->longest);
    return order ?: COMPARE(left->site, right->site) ?: COMPARE(left->state, right->state);
}

void waits_init(struct waits *waits, const struct profile *profile, const struct sampling *sampling,
                const bool *chosen) {
    *waits = (struct waits){0};
    if (!sampling->recorded)
        return;
    CLEANUP_FREE struct idleness *idle = find_idle_threads(waits, profile, sampling);
    CLEANUP_WAIT_SITES struct wait_sites sites;
    wait_sites_init(&sites, profile);
    CLEANUP(gatherer_deinit) struct gatherer gatherer = {0};
    for (size_t row = 0; row < profile->samples.count; row++) {
        const struct sample *sample = &profile->samples.items[row];
        struct wait_site site = sites.by_node.items[sample->node];
        struct wait_row wait = {.site = profile->nodes.items[site.caller].location,
                                .callee = node_function(profile, site.callee),
                                .state = sample->state < STATE_OTHER_WAIT ? sample->state : STATE_OTHER_WAIT,
                                .idle = sample->state < STATE_OTHER_WAIT ? idle[sample->thread].in_process
                                                                         : idle[sample->thread].in_run,
                                .time = cost_or_zero(cost_at(&profile->sample_costs, sampling->wall, row))};
        if (wait.state == STATE_RUN_QUEUE)
            wait = (struct wait_row){.state = wait.state, .time = wait.time};
        bool kept =
            !chosen || chosen[node_function(profile, site.caller)] || chosen[node_function(profile, sample->node)];
        if (state_is_waiting(sample->state) && wait.time > 0 && kept)
            add_wait(waits, &gatherer, profile, wait, sample->thread);
    }
    array_sort(&waits->rows, compare_rows);
}

void waits_deinit(struct waits *waits) {
    array_deinit(&waits->rows);
}
