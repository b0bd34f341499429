#include "analyse/openmp.h"

#include <string.h>

#include "analyse/stacks.h"
#include "base/map.h"
#include "base/memory.h"

/* Below this share, a wait for a processor counts as what the thread was doing, as it does in the program's own timers.
 */
enum { CROWDED_PERCENT = 10 };

static int64_t length_of(const struct profile *profile, const struct sampling *sampling, size_t row) {
    return cost_or_zero(cost_at(&profile->sample_costs, sampling->wall, row));
}

/* Before its first region, a master does serial work. */
static enum openmp_time time_of(const struct openmp_splits *splits, const struct profile *profile,
                                const struct sample *sample) {
    if (!sample->openmp && !profile->threads.items[sample->thread].team)
        return OPENMP_NO_TEAM;
    if (sample->openmp >= OPENMP_TIMES || (splits->is_crowded && sample->state == STATE_RUN_QUEUE))
        return OPENMP_OTHER;
    return sample->openmp ?: OPENMP_WORK;
}

static void add_time(struct openmp_split *split, enum openmp_time time, int64_t length) {
    split->total += length;
    split->times[time] += length;
}

static struct openmp_split *split_for(openmp_split_list *list, struct map *places, uint32_t id) {
    uint32_t place = map_get_or_set(places, id, (uint32_t)list->count);
    if (place == list->count)
        array_push(list, (struct openmp_split){.id = id});
    return &list->items[place];
}

static void measure_crowding(struct openmp_splits *splits, const struct profile *profile,
                             const struct sampling *sampling) {
    int64_t total = 0;
    array_for_each (sample, &profile->samples) {
        int64_t length =
            time_of(splits, profile, sample) ? length_of(profile, sampling, sample - profile->samples.items) : 0;
        total += length;
        splits->queued += sample->state == STATE_RUN_QUEUE ? length : 0;
    }
    splits->is_crowded = splits->queued > total / 100 * CROWDED_PERCENT;
}

/* For each master, how many workers there are, of those that a filter has left. The caller frees the result. */
static uint32_t *count_workers(const struct profile *profile) {
    CLEANUP_FREE uint32_t *present = must_calloc(profile->processes.count, sizeof *present);
    array_for_each (thread, &profile->threads)
        present[thread->process]++;
    uint32_t *workers = must_calloc(profile->threads.count, sizeof *workers);
    for (thread_id id = 0; id < profile->threads.count; id++) {
        const struct thread *thread = &profile->threads.items[id];
        if (thread->team)
            workers[id] = (thread->team < present[thread->process] ? thread->team : present[thread->process]) - 1;
    }
    return workers;
}

/* What a worker that has not been started loses. A damaged file must not make the sums overflow. */
static int64_t unborn_time(int64_t length, uint32_t workers, int64_t so_far) {
    int64_t lost;
    return __builtin_mul_overflow(length, workers, &lost) || lost < 0 || lost > INT64_MAX / 4 - so_far ? 0 : lost;
}

static int compare_totals(const void *left_split, const void *right_split) {
    const struct openmp_split *left = left_split, *right = right_split;
    return COMPARE(right->total, left->total) ?: COMPARE(left->id, right->id);
}

void openmp_splits_init(struct openmp_splits *splits, const struct profile *profile, const struct sampling *sampling) {
    *splits = (struct openmp_splits){0};
    if (!sampling->recorded)
        return;
    measure_crowding(splits, profile, sampling);
    CLEANUP_FREE uint32_t *workers = count_workers(profile);
    CLEANUP_MAP struct map regions = {0}, threads = {0};
    array_for_each (sample, &profile->samples) {
        enum openmp_time time = time_of(splits, profile, sample);
        int64_t length = length_of(profile, sampling, sample - profile->samples.items);
        if (!time || length <= 0)
            continue;
        add_time(&splits->whole, time, length);
        add_time(split_for(&splits->regions, &regions, sample->region), time, length);
        add_time(split_for(&splits->threads, &threads, sample->thread), time, length);
        splits->unborn += sample->openmp ? 0 : unborn_time(length, workers[sample->thread], splits->unborn);
    }
    for (thread_id thread = 0; thread < profile->threads.count; thread++) {
        uint32_t team = profile->threads.items[thread].team;
        int64_t early = team && thread < profile->condensed_cpu.count ? profile->condensed_cpu.items[thread] : 0;
        add_time(&splits->whole, OPENMP_WORK, early);
        splits->unborn += unborn_time(early, workers[thread], splits->unborn);
        splits->largest_team = team > splits->largest_team ? team : splits->largest_team;
    }
    if (splits->unborn) {
        add_time(&splits->whole, OPENMP_INSUFFICIENT, splits->unborn);
        add_time(split_for(&splits->regions, &regions, 0), OPENMP_INSUFFICIENT, splits->unborn);
    }
    array_sort(&splits->regions, compare_totals);
    array_sort(&splits->threads, compare_totals);
}

void openmp_splits_deinit(struct openmp_splits *splits) {
    array_deinit(&splits->regions);
    array_deinit(&splits->threads);
    array_deinit(&splits->self);
    array_deinit(&splits->inclusive);
}

/* For each node, the innermost one above the runtime's frame. The caller frees the result. */
static node_id *find_callers_of_runtime(const struct profile *profile) {
    node_id *callers = must_calloc(profile->nodes.count, sizeof *callers);
    for (node_id node = 1; node < profile->nodes.count; node++) {
        node_id parent = profile->nodes.items[node].parent;
        const char *name = profile_text(profile, profile->functions.items[node_function(profile, node)].name);
        bool is_runtime = strncmp(name, OPENMP_FRAME_PREFIX, strlen(OPENMP_FRAME_PREFIX)) == 0;
        callers[node] = is_runtime || callers[parent] != parent ? callers[parent] : node;
    }
    return callers;
}

struct serial_time {
    double master, lost;
};

/* By process. The caller frees the result. */
static struct serial_time *sum_serial_time(const struct openmp_splits *splits, const struct profile *profile,
                                           const struct sampling *sampling) {
    struct serial_time *sums = must_calloc(profile->processes.count, sizeof *sums);
    array_for_each (sample, &profile->samples) {
        const struct thread *thread = &profile->threads.items[sample->thread];
        double length = (double)length_of(profile, sampling, sample - profile->samples.items);
        if (length <= 0)
            continue;
        if (time_of(splits, profile, sample) == OPENMP_INSUFFICIENT)
            sums[thread->process].lost += length;
        else if (thread->team && sample->openmp && !sample->region)
            sums[thread->process].master += length;
    }
    return sums;
}

/* The profile's stacks, with a row for each node, and the kinds of time in place of events. It borrows the rest. */
static struct profile times_by_node(const struct openmp_splits *splits, const struct profile *profile,
                                    const struct sampling *sampling) {
    struct profile times = {.functions = profile->functions,
                            .locations = profile->locations,
                            .nodes = profile->nodes,
                            .events.count = OPENMP_TIMES};
    for (node_id node = 0; node < profile->nodes.count; node++)
        array_push(&times.samples, (struct sample){.node = node});
    __auto_type columns = times.sample_costs.by_event;
    for (enum openmp_time time = OPENMP_WORK; time < OPENMP_TIMES; time++)
        array_resize(&columns[time], profile->nodes.count);
    CLEANUP_FREE node_id *callers = find_callers_of_runtime(profile);
    CLEANUP_FREE uint32_t *workers = count_workers(profile);
    CLEANUP_FREE struct serial_time *serial = sum_serial_time(splits, profile, sampling);
    int64_t unborn = 0;
    array_for_each (sample, &profile->samples) {
        const struct thread *thread = &profile->threads.items[sample->thread];
        enum openmp_time time = time_of(splits, profile, sample);
        int64_t length = length_of(profile, sampling, sample - profile->samples.items), idle = 0;
        if (!time || time == OPENMP_INSUFFICIENT || length <= 0)
            continue;
        if (!sample->openmp)
            unborn += idle = unborn_time(length, workers[sample->thread], unborn);
        else if (thread->team && !sample->region && serial[thread->process].master >= (double)length)
            idle = (int64_t)((double)length / serial[thread->process].master * serial[thread->process].lost);
        columns[time].items[callers[sample->node]] += length;
        columns[OPENMP_INSUFFICIENT].items[callers[sample->node]] += idle;
    }
    return times;
}

static void times_deinit(struct profile *times) {
    array_deinit(&times->samples);
    for (enum openmp_time time = OPENMP_WORK; time < OPENMP_TIMES; time++)
        array_deinit(&times->sample_costs.by_event[time]);
}

static int compare_losses(const void *left_split, const void *right_split) {
    const struct openmp_split *left = left_split, *right = right_split;
    return COMPARE(openmp_loss(right), openmp_loss(left)) ?: compare_totals(left, right);
}

void openmp_sort_by_loss(openmp_split_list *list) {
    array_sort(list, compare_losses);
}

/* Functions that are in the list already keep their places. */
static void sum_by_function(openmp_split_list *list, const struct profile *profile, const struct cost_columns *costs) {
    CLEANUP_MAP struct map places = {0};
    array_for_each (split, list)
        map_set(&places, split->id, (uint32_t)(split - list->items));
    for (node_id node = 1; node < profile->nodes.count; node++)
        for (enum openmp_time time = OPENMP_WORK; time < OPENMP_TIMES; time++)
            if (cost_at(costs, time, node))
                add_time(split_for(list, &places, node_function(profile, node)), time, cost_at(costs, time, node));
}

void openmp_split_functions(struct openmp_splits *splits, const struct profile *profile,
                            const struct sampling *sampling) {
    if (!splits->whole.total)
        return;
    CLEANUP(times_deinit) struct profile times = times_by_node(splits, profile, sampling);
    CLEANUP_NODE_COSTS struct node_costs costs;
    node_costs_init(&costs, &times);
    sum_by_function(&splits->inclusive, profile, &costs.inclusive);
    openmp_sort_by_loss(&splits->inclusive);
    array_for_each (split, &splits->inclusive)
        array_push(&splits->self, (struct openmp_split){.id = split->id});
    sum_by_function(&splits->self, profile, &costs.self);
}

enum openmp_time openmp_largest_loss(const struct openmp_split *split) {
    enum openmp_time largest = OPENMP_OVERHEAD;
    for (enum openmp_time time = largest; time < OPENMP_TIMES; time++)
        largest = split->times[time] > split->times[largest] ? time : largest;
    return largest;
}
