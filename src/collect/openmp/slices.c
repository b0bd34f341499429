#include "collect/openmp/slices.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/sample/journal.h"
#include "profile/builder.h"

/* One sleep of a worker may last through several regions and the serial code between them. */
enum { LONGEST_SLICE = 2 * MILLISECOND };

static int64_t *costs_of(const struct slices *slices, size_t row) {
    return &slices->costs.items[row * slices->profile->events.count];
}

static int64_t length_of(const struct slices *slices, size_t row) {
    return cost_or_zero(costs_of(slices, row)[EVENT_WALL]);
}

static void take_rows(struct slices *slices, size_t first) {
    struct profile *profile = slices->profile;
    for (size_t row = first; row < profile->samples.count; row++) {
        array_push(&slices->rows, profile->samples.items[row]);
        for (event_id event = 0; event < profile->events.count; event++)
            array_push(&slices->costs, cost_at(&profile->sample_costs, event, row));
    }
    profile->samples.count = first;
    for (event_id event = 0; event < profile->events.count; event++)
        if (profile->sample_costs.by_event[event].count > first)
            profile->sample_costs.by_event[event].count = first;
}

static struct slice whole_row(const struct slices *slices, uint32_t row) {
    const struct sample *sample = &slices->rows.items[row];
    return (struct slice){sample->time, length_of(slices, row), row, sample->node, false};
}

static void cut_wait(struct slices *slices, struct slice rest) {
    do {
        struct slice slice = rest;
        slice.length = rest.length < LONGEST_SLICE ? rest.length : LONGEST_SLICE;
        array_push(&slices->in_order, slice);
        rest.time += slice.length;
        rest.length -= slice.length;
    } while (rest.length > 0);
}

static int compare_times(const void *left_slice, const void *right_slice) {
    const struct slice *left = left_slice, *right = right_slice;
    return COMPARE(left->time, right->time) ?: COMPARE(left->row, right->row);
}

typedef ARRAY(struct slice) slice_list;

/* The two halves of each hole in a thread's samples. */
struct holes {
    slice_list halves;
    struct slice latest;
    int64_t length;
    size_t filled;
};

static void find_holes(const struct slices *slices, struct holes *by_thread, int64_t interval) {
    array_for_each (slice, &slices->in_order) {
        struct holes *holes = &by_thread[slices->rows.items[slice->row].thread];
        int64_t start = holes->latest.time + holes->latest.length, half = (slice->time - start) / 2;
        if (holes->latest.length && slice->length && half > interval / 4) {
            array_push(&holes->halves, (struct slice){start, half, .node = holes->latest.node, .fills_hole = true});
            array_push(&holes->halves, (struct slice){start + half, half, .node = slice->node, .fills_hole = true});
            holes->length += 2 * half;
        }
        if (slice->length && slice->time + slice->length > start)
            holes->latest = *slice;
    }
}

/* What the holes have no room for stays as it was. */
static void fill_holes(struct slices *slices, struct holes *holes, struct slice rest, double share) {
    for (; holes->filled < holes->halves.count && rest.length > 0; holes->filled++) {
        struct slice slice = holes->halves.items[holes->filled];
        int64_t length = (int64_t)((double)slice.length * share) + 1;
        slice.row = rest.row;
        slice.length = length < rest.length ? length : rest.length;
        array_push(&slices->in_order, slice);
        rest.length -= slice.length;
    }
    if (rest.length > 0)
        array_push(&slices->in_order, rest);
}

static bool is_unseen_kernel_time(const struct sample *sample) {
    return sample->state == STATE_KERNEL && !sample->count;
}

/* Where perf may not sample the kernel, that time is known only as a sum. A runtime that spins by yielding spends most
 * of a wait there, and leaves holes between the wait's samples. */
static void place_kernel_time(struct slices *slices, const bool *is_cut, int64_t interval) {
    size_t threads = slices->profile->threads.count;
    CLEANUP_FREE struct holes *holes = must_calloc(threads, sizeof *holes);
    CLEANUP_FREE int64_t *unseen = must_calloc(threads, sizeof *unseen);
    find_holes(slices, holes, interval);
    array_for_each (sample, &slices->rows)
        unseen[sample->thread] += is_unseen_kernel_time(sample) ? length_of(slices, sample - slices->rows.items) : 0;
    for (uint32_t row = 0; row < slices->rows.count; row++) {
        thread_id thread = slices->rows.items[row].thread;
        int64_t room = holes[thread].length;
        if (is_cut[thread] && is_unseen_kernel_time(&slices->rows.items[row]))
            fill_holes(slices, &holes[thread], whole_row(slices, row),
                       unseen[thread] < room ? (double)unseen[thread] / (double)room : 1);
    }
    for (size_t thread = 0; thread < threads; thread++)
        array_deinit(&holes[thread].halves);
}

void slices_init(struct slices *slices, struct profile *profile, size_t first, const bool *is_cut, int64_t interval) {
    *slices = (struct slices){.profile = profile};
    take_rows(slices, first);
    for (uint32_t row = 0; row < slices->rows.count; row++) {
        const struct sample *sample = &slices->rows.items[row];
        if (is_cut[sample->thread] && state_is_waiting(sample->state))
            cut_wait(slices, whole_row(slices, row));
        else if (!is_cut[sample->thread] || !is_unseen_kernel_time(sample))
            array_push(&slices->in_order, whole_row(slices, row));
    }
    array_sort(&slices->in_order, compare_times);
    size_t count = slices->in_order.count;
    place_kernel_time(slices, is_cut, interval);
    if (slices->in_order.count > count)
        array_sort(&slices->in_order, compare_times);
}

void slices_deinit(struct slices *slices) {
    array_deinit(&slices->rows);
    array_deinit(&slices->costs);
    array_deinit(&slices->in_order);
    map_deinit(&slices->last_piece_by_row);
}

static bool continues(const struct profile *profile, size_t piece, const struct sample *next) {
    const struct sample *sample = &profile->samples.items[piece];
    return sample->node == next->node && sample->openmp == next->openmp && sample->region == next->region &&
           (next->quality == STACK_MISSING ||
            sample->time + cost_at(&profile->sample_costs, EVENT_WALL, piece) == next->time);
}

void slices_put_back(struct slices *slices, const struct slice *slice, struct sample sample) {
    struct profile *profile = slices->profile;
    const int64_t *costs = costs_of(slices, slice->row);
    int64_t whole = length_of(slices, slice->row), observations = slices->rows.items[slice->row].count;
    sample.time = slice->time;
    if (slice->length == whole) {
        profile_add_sample(profile, sample, costs);
        return;
    }
    uint32_t piece = map_get(&slices->last_piece_by_row, slice->row);
    if (piece == MAP_MISSING || !continues(profile, piece, &sample)) {
        piece = (uint32_t)profile->samples.count;
        map_set(&slices->last_piece_by_row, slice->row, piece);
        profile_add_sample(profile, sample, (const int64_t[PROFILE_MAX_EVENTS]){0});
    }
    int64_t length = profile->sample_costs.by_event[EVENT_WALL].items[piece] += slice->length;
    profile->sample_costs.by_event[EVENT_CPU].items[piece] = costs[EVENT_CPU] ? length : 0;
    profile->samples.items[piece].count =
        (int64_t)((double)observations * (double)length / (double)whole) ?: observations > 0;
}
