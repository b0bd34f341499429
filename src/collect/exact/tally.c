#include "collect/exact/tally.h"

#include <string.h>

#include "engine/events.h"
#include "profile/builder.h"

void tally_init(struct tally *tally, uint32_t event_count) {
    *tally = (struct tally){.self.width = event_count,
                            .below.width = event_count,
                            .edges = {[EDGE_CALL].sums.width = event_count + 1,
                                      [EDGE_JUMP].sums.width = JUMP_WIDTH,
                                      [EDGE_BRANCH].sums.width = JUMP_WIDTH}};
}

void tally_deinit(struct tally *tally) {
    sums_deinit(&tally->self);
    sums_deinit(&tally->below);
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        edges_deinit(&tally->edges[kind]);
}

void tally_clear(struct tally *tally) {
    sums_clear(&tally->self);
    sums_clear(&tally->below);
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        edges_clear(&tally->edges[kind]);
}

void tally_add_all(struct tally *tally, const struct tally *other) {
    sums_add_all(&tally->self, &other->self);
    sums_add_all(&tally->below, &other->below);
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        edges_add_all(&tally->edges[kind], &other->edges[kind]);
}

static const int64_t no_limit[ENGINE_EVENTS + 1] = {[0 ... ENGINE_EVENTS] = INT64_MAX};

/* The rows of one thread in one part. */
struct share {
    struct tally *tally, *whole; /* the same for the last part */
    struct profile *profile;
    thread_id thread;
    part_id part;
    struct sums own;                 /* the self cost that each function has been given */
    int64_t most[ENGINE_EVENTS + 1]; /* that a function or a call may have */
};

static int64_t least(int64_t left, int64_t right) {
    return left < right ? left : right;
}

/* The two rows may be the same. Returns whether anything was taken. */
static inline bool take(int64_t *row, int64_t *left, const int64_t *most, uint32_t width, int64_t *taken) {
    int64_t bits = 0;
    for (uint32_t column = 0; column < width; column++) {
        int64_t value = least(least(row[column], left[column]), most[column]);
        bits |= taken[column] = value > 0 ? value : 0;
        int64_t remainder = row[column] - taken[column];
        left[column] -= taken[column];
        row[column] = remainder;
    }
    return bits;
}

/* None is negative, and not all are zero. */
static bool is_positive(const int64_t *costs, uint32_t width) {
    return bits_of_all(costs, width) > 0;
}

static void write_selves(struct share *share) {
    struct sums *self = &share->tally->self;
    profile_reserve_selves(share->profile, self->ids.count);
    int64_t taken[ENGINE_EVENTS] = {0};
    for (size_t row = 0; row < self->ids.count; row++) {
        location_id location = self->ids.items[row];
        int64_t *values = sums_at(self, row), *costs = taken;
        if (share->whole == share->tally && is_positive(values, self->width))
            costs = values;
        else if (!take(values, sums_row(&share->whole->self, location), no_limit, self->width, taken))
            continue;
        profile_add_self_cost(share->profile, (struct self_cost){share->thread, share->part, location}, costs);
        add_costs(sums_row(&share->own, share->profile->locations.items[location].function), costs, self->width);
    }
}

static void limit_to_total(struct share *share) {
    for (uint32_t column = 0; column < share->own.width; column++)
        share->most[column] = 0;
    for (size_t row = 0; row < share->own.ids.count; row++)
        add_costs(share->most, sums_at(&share->own, row), share->own.width);
}

static void write_totals(struct share *share) {
    struct sums *below = &share->tally->below, *own = &share->own;
    for (size_t row = 0; row < below->ids.count; row++) {
        function_id function = below->ids.items[row];
        int64_t *total = sums_row(own, function), room[ENGINE_EVENTS] = {0}, costs[ENGINE_EVENTS] = {0};
        for (uint32_t column = 0; column < own->width; column++)
            room[column] = share->most[column] - total[column];
        take(sums_at(below, row), sums_row(&share->whole->below, function), room, own->width, costs);
        add_costs(total, costs, own->width);
    }
    for (size_t row = 0; row < own->ids.count; row++)
        if (has_costs(sums_at(own, row), own->width))
            profile_add_function_total(share->profile,
                                       (struct function_total){share->thread, share->part, own->ids.items[row]},
                                       sums_at(own, row));
}

static void write_edges(struct share *share, enum edge_kind kind) {
    struct edges *edges = &share->tally->edges[kind], *whole = &share->whole->edges[kind];
    uint32_t width = edges->sums.width;
    for (size_t row = 0; row < edges->sums.ids.count; row++) {
        struct edge_ends ends = edges->ends.items[edges->sums.ids.items[row]];
        int64_t *values = sums_at(&edges->sums, row), taken[ENGINE_EVENTS + 1] = {0};
        int64_t *left = whole == edges ? values : edges_row(whole, ends.site, ends.target);
        if (!take(values, left, kind == EDGE_CALL ? share->most : no_limit, width, taken))
            continue;
        if (kind == EDGE_CALL)
            profile_add_call(share->profile,
                             (struct call){taken[width - 1], share->thread, share->part, ends.site, ends.target},
                             taken);
        else
            profile_add_jump(share->profile,
                             (struct jump){taken[JUMP_TAKEN] + taken[JUMP_UNTAKEN], taken[JUMP_TAKEN], share->thread,
                                           share->part, ends.site, ends.target, kind == EDGE_BRANCH});
    }
}

static void write_rows(struct tally *tally, struct tally *whole, bool is_trimmed, struct profile *profile,
                       thread_id thread, part_id part) {
    struct share share = {tally, whole, profile, thread, part, .own.width = tally->self.width};
    memcpy(share.most, no_limit, sizeof share.most);
    write_selves(&share);
    if (is_trimmed)
        limit_to_total(&share);
    write_totals(&share);
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        write_edges(&share, kind);
    sums_deinit(&share.own);
}

void tally_write_share(struct tally *tally, struct tally *whole, struct profile *profile, thread_id thread,
                       part_id part) {
    write_rows(tally, whole, true, profile, thread, part);
    sums_forget_zeros(&tally->self);
    sums_forget_zeros(&tally->below);
    for (int kind = 0; kind < EDGE_KINDS; kind++)
        sums_forget_zeros(&tally->edges[kind].sums);
}

void tally_write_rest(struct tally *tally, bool follows_shares, struct profile *profile, thread_id thread,
                      part_id part) {
    write_rows(tally, tally, !follows_shares, profile, thread, part);
    tally_clear(tally);
}
