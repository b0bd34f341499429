#include "collect/exact/sums.h"

#include <string.h>

/* Ids mostly rise one by one, and growing for each would be most of the work. */
enum { GROWTH = 1024 };

int64_t *sums_add_row(struct sums *sums, uint32_t id) {
    if (id >= sums->rows_by_id.count)
        array_resize(&sums->rows_by_id, (size_t)id + GROWTH);
    size_t row = array_push(&sums->ids, id), end = (row + 1) * sums->width;
    sums->rows_by_id.items[id] = (uint32_t)row + 1;
    if (end > sums->values.count)
        array_resize(&sums->values, end + GROWTH);
    return sums_at(sums, row);
}

void sums_add_all(struct sums *sums, const struct sums *other) {
    for (size_t row = 0; row < other->ids.count; row++)
        add_costs(sums_row(sums, other->ids.items[row]), sums_at(other, row), sums->width);
}

void sums_forget_zeros(struct sums *sums) {
    size_t kept = 0;
    for (size_t row = 0; row < sums->ids.count; row++) {
        uint32_t id = sums->ids.items[row];
        sums->rows_by_id.items[id] = 0;
        if (!has_costs(sums_at(sums, row), sums->width))
            continue;
        memmove(sums_at(sums, kept), sums_at(sums, row), sums->width * sizeof(int64_t));
        sums->ids.items[kept] = id;
        sums->rows_by_id.items[id] = (uint32_t)++kept;
    }
    sums->ids.count = kept;
    sums->values.count = kept * sums->width;
}

void sums_clear(struct sums *sums) {
    array_for_each (id, &sums->ids)
        sums->rows_by_id.items[*id] = 0;
    sums->ids.count = sums->values.count = 0;
}

void sums_deinit(struct sums *sums) {
    array_deinit(&sums->rows_by_id);
    array_deinit(&sums->ids);
    array_deinit(&sums->values);
}

int64_t *edges_row(struct edges *edges, location_id site, location_id target) {
    if (site >= edges->first_by_site.count)
        array_resize(&edges->first_by_site, (size_t)site + GROWTH);
    uint32_t fresh = (uint32_t)edges->ends.count, *first = &edges->first_by_site.items[site];
    *first = *first ?: fresh + 1;
    uint32_t id = *first - 1;
    if (id != fresh && edges->ends.items[id].target != target)
        id = map_get_or_set(&edges->ids_by_ends, map_pair_key(site, target), fresh);
    if (id == fresh)
        array_push(&edges->ends, (struct edge_ends){site, target});
    return sums_row(&edges->sums, id);
}

void edges_add_all(struct edges *edges, const struct edges *other) {
    for (size_t row = 0; row < other->sums.ids.count; row++) {
        struct edge_ends ends = other->ends.items[other->sums.ids.items[row]];
        add_costs(edges_row(edges, ends.site, ends.target), sums_at(&other->sums, row), edges->sums.width);
    }
}

void edges_clear(struct edges *edges) {
    sums_clear(&edges->sums);
    map_deinit(&edges->ids_by_ends);
    array_for_each (ends, &edges->ends)
        edges->first_by_site.items[ends->site] = 0;
    edges->ends.count = 0;
}

void edges_deinit(struct edges *edges) {
    sums_deinit(&edges->sums);
    map_deinit(&edges->ids_by_ends);
    array_deinit(&edges->first_by_site);
    array_deinit(&edges->ends);
}
