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
#pragma GCC unroll 4
    for (uint32_t left = geometry->ways; left; left--, way += stride) {
        uintptr_t older = *way;
        *way = newer;
        if (older == line)
            return false;
        newer = older;
    }
    return true;
}

/* Returns true, so that it can be its caller's last call. */
static __attribute__((noinline)) bool pass_on(struct thread *thread, uintptr_t address, uint32_t access,
                                              enum engine_event event) {
    uintptr_t first = address >> simulation.line_bits[ENGINE_LL];
    uintptr_t last = last_byte(address, access) >> simulation.line_bits[ENGINE_LL];
    bool has_missed = misses_last_level(thread, first);
    if (last != first)
        has_missed |= misses_last_level(thread, last);
    if (access >> ACCESS_COUNTER_SHIFT) {
        int64_t *counters = &thread_counters(thread)[access >> ACCESS_COUNTER_SHIFT];
        int64_t *totals = &thread_header(thread)->totals[event];
        counters[0]++;
        totals[0]++;
        if (has_missed) {
            counters[1]++;
            totals[ENGINE_ILMR - ENGINE_I1MR]++;
        }
    }
    return true;
}

INLINE uint64_t least(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

/* With the way in the low bits of its time, this takes no branch. The next access waits for the answer, so four ways
 * at a time are compared as a tree. */
INLINE size_t oldest_way(const int64_t *times, size_t ways) {
    uint64_t scale = ways <= 8 ? 8 : ENGINE_MOST_WAYS, oldest = UINT64_MAX;
    size_t way = 0;
#define KEY(offset) ((uint64_t)times[way + (offset)] * scale + way + (offset))
#pragma GCC unroll 3
    for (; way + 4 <= ways; way += 4) {
        uint64_t left = least(KEY(0), KEY(1)), right = least(KEY(2), KEY(3));
        __asm__("" : "+r"(left), "+r"(right)); /* or the compiler makes a chain of it */
        oldest = least(oldest, least(left, right));
    }
    for (; way < ways; way++)
        oldest = least(oldest, KEY(0));
#undef KEY
    return oldest % scale;
}

INLINE bool holds(const uintptr_t *lines, size_t ways, uintptr_t line) {
#pragma GCC unroll 12
    for (size_t way = 0; way < ways; way++)
        if (__builtin_expect(lines[way] == line, false))
            return true;
    return false;
}

INLINE uint64_t *index_entry(struct thread *thread, uintptr_t number) {
    return (uint64_t *)simulation_part(thread, simulation.data_index) + (number & (simulation.data_index_size - 1));
}

INLINE void use_slot(struct thread *thread, size_t slot, uintptr_t number, int64_t time, unsigned line_bits) {
    *index_entry(thread, number) = (2 * slot - number) << line_bits;
    ((int64_t *)simulation_part(thread, simulation.times[ENGINE_D1]))[slot] = time;
}

static __attribute__((noinline)) bool use_hidden_line(struct thread *thread, size_t slot, uintptr_t number,
                                                      int64_t time) {
    while (((uintptr_t *)simulation_part(thread, simulation.lines[ENGINE_D1]))[slot] != number)
        slot++;
    use_slot(thread, slot, number, time, simulation.line_bits[ENGINE_D1]);
    return false;
}

INLINE bool misses_data(struct thread *thread, uintptr_t number, int64_t time, size_t ways, unsigned line_bits) {
    int64_t *times = simulation_part(thread, simulation.times[ENGINE_D1]);
    uintptr_t *lines = simulation_part(thread, simulation.lines[ENGINE_D1]);
    size_t slot = (*index_entry(thread, number) + (number << line_bits)) >> line_bits >> 1;
    if (slot < simulation.data_index_size / 4) {
        times[slot] = time;
        return false;
    }
    slot = (number & (run_settings.caches[ENGINE_D1].sets - 1)) * ways;
    if (holds(&lines[slot], ways, number))
        return use_hidden_line(thread, slot, number, time);
    slot += oldest_way(&times[slot], ways);
    *index_entry(thread, lines[slot]) = DATA_INDEX_EMPTY;
    lines[slot] = number;
    use_slot(thread, slot, number, time, line_bits);
    return true;
}

INLINE enum engine_event data_event(uint32_t access) {
    return access & ACCESS_WRITES ? ENGINE_D1MW : ENGINE_D1MR;
}

bool caches_access(uintptr_t address, int64_t time, uint32_t access) {
    struct thread *thread = current_thread();
    unsigned bits = simulation.line_bits[ENGINE_D1];
    bool has_missed = false;
    time--;
    for (uintptr_t number = address >> bits; number <= last_byte(address, access) >> bits; number++)
        has_missed |= misses_data(thread, number, time++, run_settings.caches[ENGINE_D1].ways, bits);
    return has_missed && pass_on(thread, address, access, data_event(access));
}

enum { USUAL_LINE_BITS = 6 };

INLINE bool access_usual_cache(uintptr_t address, int64_t time, uint32_t access, size_t ways) {
    struct thread *thread = current_thread();
    if ((address ^ last_byte(address, access)) >> USUAL_LINE_BITS)
        return caches_access(address, time, access);
    return misses_data(thread, address >> USUAL_LINE_BITS, time, ways, USUAL_LINE_BITS) &&
           pass_on(thread, address, access, data_event(access));
}

static bool access_8_ways(uintptr_t address, int64_t time, uint32_t access) {
    return access_usual_cache(address, time, access, 8);
}

static bool access_12_ways(uintptr_t address, int64_t time, uint32_t access) {
    return access_usual_cache(address, time, access, 12);
}

access_function *caches_fastest_access(void) {
    uint32_t ways = simulation.line_bits[ENGINE_D1] == USUAL_LINE_BITS ? run_settings.caches[ENGINE_D1].ways : 0;
    return ways == 8 ? access_8_ways : ways == 12 ? access_12_ways : caches_access;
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
