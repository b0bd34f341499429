/* Vectors that are summed by a key. Memory, and the time to clear them, follow the keys that were touched. */
#pragma once

#include "base/map.h"
#include "profile/profile.h"

/* By a small id. The nth id that was touched has the nth row of values. */
struct sums {
    uint32_t width;
    ARRAY(uint32_t) rows_by_id; /* counted from 1 */
    ARRAY(uint32_t) ids;
    ARRAY(int64_t) values;
};

/* By a pair of locations. The ids are the indexes of `ends`. */
struct edges {
    struct sums sums;
    /* Most sites have one target, and an array finds that far faster than the map finds the others. */
    ARRAY(uint32_t) first_by_site; /* an id plus 1 */
    struct map ids_by_ends;
    ARRAY(struct edge_ends) ends;
};

struct edge_ends {
    location_id site, target;
};

static inline void add_costs(int64_t *sum, const int64_t *costs, uint32_t width) {
    for (uint32_t column = 0; column < width; column++)
        sum[column] += costs[column];
}

static inline int64_t bits_of_all(const int64_t *costs, uint32_t width) {
    int64_t bits = 0;
    for (uint32_t column = 0; column < width; column++)
        bits |= costs[column];
    return bits;
}

static inline bool has_costs(const int64_t *costs, uint32_t width) {
    return bits_of_all(costs, width) != 0;
}

static inline int64_t *sums_at(const struct sums *sums, size_t row) {
    return sums->values.items + row * sums->width;
}

int64_t *sums_add_row(struct sums *sums, uint32_t id);

/* A new row is zeros. It is valid until the next one is added. */
static inline int64_t *sums_row(struct sums *sums, uint32_t id) {
    uint32_t row = id < sums->rows_by_id.count ? sums->rows_by_id.items[id] : 0;
    return row ? sums_at(sums, row - 1) : sums_add_row(sums, id);
}

void sums_add_all(struct sums *sums, const struct sums *other);
void sums_forget_zeros(struct sums *sums);
void sums_clear(struct sums *sums);
void sums_deinit(struct sums *sums);

int64_t *edges_row(struct edges *edges, location_id site, location_id target);
void edges_add_all(struct edges *edges, const struct edges *other);
void edges_clear(struct edges *edges);
void edges_deinit(struct edges *edges);
