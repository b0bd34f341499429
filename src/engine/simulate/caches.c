#include "engine/simulate/caches.h"

#define INLINE static inline __attribute__((always_inline))

INLINE uintptr_t last_byte(uintptr_t address, uint32_t access) {
    return address + (access & ACCESS_SIZE_MASK);
}

INLINE bool misses_last_level(struct thread *thread, uintptr_t line) {
    const struct engine_geometry *geometry = &run_settings.caches[ENGINE_LL];
    size_t set = geometry->sets & (geometry->sets - 1) ? line % geometry->sets : line & (geometry->sets - 1);
    uintptr_t *way = (uintptr_t *)simulation_part(thread, simulation.last_level_ways) + set, newer = line;
    size_t stride = simulation.last_level_stride;
    for (uint32_t left = geometry->ways; left; left--, way += stride) {
        uintptr_t older = *way;
        *way = newer;
        if (older == line)
            return false;
        newer = older;
    }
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

/* With the way in the low bits of its time, this takes no branch. */
INLINE size_t oldest_way(const int64_t *times, size_t ways) {
    uint64_t scale = ways <= 8 ? 8 : ENGINE_MOST_WAYS, oldest = (uint64_t)times[0] * scale;
#pragma GCC unroll 16
    for (size_t way = 1; way < ways; way++) {
        uint64_t key = (uint64_t)times[way] * scale + way;
        oldest = key < oldest ? key : oldest;
    }
    return oldest % scale;
}

INLINE size_t find_way(const uintptr_t *lines, size_t ways, uintptr_t line) {
#pragma GCC unroll 16
    for (size_t way = 0; way < ways; way++)
        if (__builtin_expect(lines[way] == line, false))
            return way;
    return ways;
}

INLINE bool misses_data(struct thread *thread, uintptr_t number, int64_t time, size_t ways) {
    unsigned bits = simulation.line_bits[ENGINE_D1];
    uint64_t *index = simulation_part(thread, simulation.data_index), mask = simulation.data_index_size - 1;
    int64_t *times = simulation_part(thread, simulation.times[ENGINE_D1]);
    uintptr_t *lines = simulation_part(thread, simulation.lines[ENGINE_D1]);
    size_t slot = (index[number & mask] + (number << bits)) >> bits >> 1;
    if (slot <= mask / 4) {
        times[slot] = time;
        return false;
    }
    size_t first = (number & (run_settings.caches[ENGINE_D1].sets - 1)) * ways;
    size_t way = find_way(&lines[first], ways, number);
    slot = first + (way < ways ? way : oldest_way(&times[first], ways));
    index[lines[slot] & mask] = DATA_INDEX_EMPTY;
    index[number & mask] = (2 * slot - number) << bits;
    lines[slot] = number;
    times[slot] = time;
    return way == ways;
}

INLINE bool access_data(uintptr_t address, int64_t time, uint32_t access, size_t ways) {
    struct thread *thread = current_thread();
    uintptr_t first = address >> simulation.line_bits[ENGINE_D1];
    uintptr_t last = last_byte(address, access) >> simulation.line_bits[ENGINE_D1];
    bool has_missed = misses_data(thread, first, time - 1, ways);
    if (last != first)
        has_missed |= misses_data(thread, last, time, ways);
    if (has_missed)
        pass_on(thread, address, access, access & ACCESS_WRITES ? ENGINE_D1MW : ENGINE_D1MR);
    return has_missed;
}

/* The usual associativities get unrolled searches. */
bool caches_access(uintptr_t address, int64_t time, uint32_t access) {
    size_t ways = run_settings.caches[ENGINE_D1].ways;
    return ways == 8    ? access_data(address, time, access, 8)
           : ways == 12 ? access_data(address, time, access, 12)
                        : access_data(address, time, access, ways);
}

INLINE bool misses_code(struct thread *thread, uintptr_t address, uint32_t number, int64_t time) {
    const struct engine_geometry *geometry = &run_settings.caches[ENGINE_I1];
    uint32_t *code_slots = simulation_part(thread, simulation.code_slots);
    if (code_slots[number]) {
        *(int64_t *)simulation_part(thread, code_slots[number]) = time;
        return false;
    }
    int64_t *times = simulation_part(thread, simulation.times[ENGINE_I1]);
    uintptr_t *lines = simulation_part(thread, simulation.lines[ENGINE_I1]);
    size_t slot = (address >> simulation.line_bits[ENGINE_I1] & (geometry->sets - 1)) * geometry->ways;
    slot += geometry->ways == 8 ? oldest_way(&times[slot], 8) : oldest_way(&times[slot], geometry->ways);
    code_slots[lines[slot]] = 0;
    code_slots[number] = (uint32_t)(simulation.times[ENGINE_I1] + slot * sizeof *times);
    lines[slot] = number;
    times[slot] = time;
    return true;
}

void caches_fetch(uintptr_t address, int64_t time, uint32_t access, uint32_t line, uint32_t second_line) {
    struct thread *thread = current_thread();
    bool has_missed = misses_code(thread, address, line, time - 1);
    if (second_line)
        has_missed |= misses_code(thread, last_byte(address, access), second_line, time);
    if (has_missed)
        pass_on(thread, address, access, ENGINE_I1MR);
}
