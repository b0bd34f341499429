#include "resolve/interval_map.h"

#include <stdbool.h>

void interval_map_add(struct interval_map *map, uint64_t start, uint64_t end, uint32_t value) {
    if (start < end)
        array_push(&map->intervals, (struct interval){start, end, value});
}

static int compare_intervals(const void *left_item, const void *right_item) {
    const struct interval *left = left_item;
    const struct interval *right = right_item;
    return left->start != right->start ? COMPARE(left->start, right->start) : COMPARE(left->value, right->value);
}

static void add_step(struct interval_map *map, uint64_t start, uint32_t value) {
    struct interval_step *last = &map->steps.items[map->steps.count - 1];
    if (start <= last->start)
        last->value = value;
    else
        array_push(&map->steps, (struct interval_step){start, value});
}

void interval_map_build(struct interval_map *map) {
    array_sort(&map->intervals, compare_intervals);
    map->steps.count = 0;
    map->last_step = 0;
    array_push(&map->steps, (struct interval_step){0, NO_INTERVAL});
    CLEANUP_ARRAY ARRAY(struct interval) open = {0};
    for (size_t i = 0; i <= map->intervals.count; i++) {
        uint64_t next_start = i < map->intervals.count ? map->intervals.items[i].start : UINT64_MAX;
        while (open.count > 0 && open.items[open.count - 1].end <= next_start) {
            uint64_t end = open.items[--open.count].end;
            add_step(map, end, open.count > 0 ? open.items[open.count - 1].value : NO_INTERVAL);
        }
        if (i < map->intervals.count) {
            array_push(&open, map->intervals.items[i]);
            add_step(map, next_start, map->intervals.items[i].value);
        }
    }
}

static bool step_holds(const struct interval_map *map, size_t step, uint64_t address) {
    return map->steps.items[step].start <= address &&
           (step + 1 == map->steps.count || address < map->steps.items[step + 1].start);
}

uint32_t interval_map_get(struct interval_map *map, uint64_t address) {
    if (map->steps.count == 0)
        return NO_INTERVAL;
    if (!step_holds(map, map->last_step, address)) {
        size_t low = 0;
        for (size_t high = map->steps.count; high - low > 1;) {
            size_t middle = low + (high - low) / 2;
            if (map->steps.items[middle].start <= address)
                low = middle;
            else
                high = middle;
        }
        map->last_step = low;
    }
    return map->steps.items[map->last_step].value;
}

void interval_map_deinit(struct interval_map *map) {
    array_deinit(&map->intervals);
    array_deinit(&map->steps);
}
