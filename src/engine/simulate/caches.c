#include "engine/simulate/caches.h"

/* A call would make the functions that keep registers save them all. */
#define INLINE static inline __attribute__((always_inline))

INLINE uintptr_t last_byte(uintptr_t address, uint32_t access) {
    return address + (access & ACCESS_SIZE_MASK);
}

INLINE bool misses_last_level(struct thread *thread, uintptr_t line) {
    const struct engine_geometry *geometry = &run_settings.caches[ENGINE_LL];
    size_t set = geometry->sets & (geometry->sets - 1) ? line % geometry->sets : line & (geometry->sets - 1);
    uintptr_t *way = (uintptr_t *)simulation_part(thread, simulation.last_level_sets) + set * geometry->ways;
    uintptr_t *end = way + geometry->ways, newer = line;
    do {
        uintptr_t older = *way;
        *way = newer;
        if (older == line)
            return false;
        newer = older;
    } while (newer && ++way < end);
    return true;
}

INLINE void pass_on(struct thread *thread, uintptr_t address, uint32_t access, enum engine_event event) {
    uintptr_t first = address >> simulation.line_bits[ENGINE_LL];
    uintptr_t last = last_byte(address, access) >> simulation.line_bits[ENGINE_LL];
    bool has_missed = misses_last_level(thread, first);
    if (last != first)
        has_missed |= misses_last_level(thread, last);
    if (!(access >> ACCESS_COUNTER_SHIFT))
        return;
    int64_t *counters = &thread_counters(thread)[access >> ACCESS_COUNTER_SHIFT];
    int64_t *totals = &thread_header(thread)->totals[event];
    counters[0]++;
    totals[0]++;
    if (has_missed) {
        counters[1]++;
        totals[ENGINE_ILMR - ENGINE_I1MR]++;
    }
}

INLINE enum engine_event data_event(uint32_t access) {
    return access & ACCESS_WRITES ? ENGINE_D1MW : ENGINE_D1MR;
}

void caches_miss(uintptr_t address, uint32_t access) {
    pass_on(current_thread(), address, access, data_event(access));
}

static bool misses_data(struct thread *thread, uintptr_t line) {
    uintptr_t newer = -line;
    for (uint32_t way = 0; way < run_settings.caches[ENGINE_D1].ways; way++) {
        uintptr_t *place = simulation_part(thread, data_way_offset(way) + (line & data_set_mask())), older = *place;
        *place = newer;
        if (older == -line)
            return false;
        newer = older;
    }
    return true;
}

bool caches_access(uintptr_t address, uint32_t access) {
    struct thread *thread = current_thread();
    uintptr_t mask = -(uintptr_t)run_settings.caches[ENGINE_D1].line, last = last_byte(address, access) & mask;
    bool has_missed = misses_data(thread, address & mask);
    if (last != (address & mask))
        has_missed |= misses_data(thread, last);
    if (has_missed)
        caches_miss(address, access);
    return has_missed;
}

void caches_access_two_lines(uintptr_t address, uint32_t access) {
    caches_access(address, access);
}

/* An empty way holds line 0, which is never fetched, and so is the oldest. */
INLINE bool misses_instructions(struct thread *thread, uintptr_t address, uint32_t line, int64_t time) {
    const struct engine_geometry *geometry = &run_settings.caches[ENGINE_I1];
    int64_t *times = simulation_part(thread, simulation.fetch_times);
    bool is_absent = !times[line];
    times[line] = time;
    if (!is_absent)
        return false;
    size_t set = address >> simulation.line_bits[ENGINE_I1] & (geometry->sets - 1);
    uint32_t *ways = (uint32_t *)simulation_part(thread, simulation.fetch_sets) + set * geometry->ways;
    /* With the way in the low bits of its line's age, finding the oldest takes no branch. */
    uint64_t oldest = 0;
    for (uint32_t way = 0; way < geometry->ways; way++) {
        uint64_t key = (uint64_t)~times[ways[way]] * ENGINE_MOST_WAYS + way;
        oldest = key > oldest ? key : oldest;
    }
    times[ways[oldest % ENGINE_MOST_WAYS]] = 0;
    ways[oldest % ENGINE_MOST_WAYS] = line;
    return true;
}

void caches_fetch(uintptr_t address, uint32_t access, uint32_t line, uint32_t second_line, int64_t time) {
    struct thread *thread = current_thread();
    bool has_missed = misses_instructions(thread, address, line, time);
    if (second_line)
        has_missed |= misses_instructions(thread, last_byte(address, access), second_line, time);
    if (has_missed)
        pass_on(thread, address, access, ENGINE_I1MR);
}
