#include "engine/simulate/state.h"

#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/map.h"

#include <sys/mman.h>

struct simulation_layout simulation;

static uint32_t start;

static uint32_t take(size_t bytes) {
    uint32_t offset = simulation.end;
    simulation.end += (uint32_t)((bytes + 63) & -(size_t)64);
    return offset;
}

static size_t most_code_lines(void) {
    return counters_capacity() / 2;
}

static void lay_out_caches(void) {
    const struct engine_geometry *caches = run_settings.caches;
    simulation.longest_access = 64;
    for (int cache = 0; cache < ENGINE_CACHES; cache++) {
        simulation.line_bits[cache] = (uint8_t)__builtin_ctz(caches[cache].line);
        if (caches[cache].line < simulation.longest_access)
            simulation.longest_access = caches[cache].line;
    }
    for (int cache = ENGINE_I1; cache <= ENGINE_D1; cache++) {
        simulation.times[cache] = take(sizeof(int64_t) * caches[cache].sets * caches[cache].ways);
        simulation.lines[cache] = take(sizeof(uintptr_t) * caches[cache].sets * caches[cache].ways);
    }
    enum { ENTRIES_PER_SLOT = 8 };
    simulation.data_index_size = caches[ENGINE_D1].sets * ENTRIES_PER_SLOT;
    while (simulation.data_index_size < caches[ENGINE_D1].sets * caches[ENGINE_D1].ways * ENTRIES_PER_SLOT)
        simulation.data_index_size *= 2;
    simulation.data_index = take(sizeof(uint64_t) * simulation.data_index_size);
    /* The padding keeps a set's ways from competing in the real cache. */
    simulation.last_level_stride = caches[ENGINE_LL].sets + (caches[ENGINE_LL].sets >= 64 ? 24 : 0);
    simulation.last_level_ways = take(sizeof(uintptr_t) * simulation.last_level_stride * caches[ENGINE_LL].ways);
    simulation.code_slots = take(sizeof(uint32_t) * most_code_lines());
}

void simulation_init(void) {
    simulation.end = start = (uint32_t)(THREAD_COUNTERS_OFFSET + engine_counter_file_size(counters_capacity()));
    if (counts_events(ENGINE_BRANCH_EVENTS)) {
        simulation.history = take(1);
        simulation.last_targets = take(sizeof(uintptr_t) * PREDICTOR_TARGETS);
        simulation.doubts = take((size_t)PREDICTOR_ADDRESSES * PREDICTOR_HISTORIES);
    }
    if (counts_events(ENGINE_CACHE_EVENTS))
        lay_out_caches();
    simulation.end = (uint32_t)page_up(simulation.end);
}

void simulation_clear(struct thread *thread) {
    if (simulation.end == start)
        return;
    /* Unlike MADV_DONTNEED, this also works on locked memory. */
    counters_map_file(simulation_part(thread, start), simulation.end - start, -1);
    LINUX(SYS_madvise, simulation_part(thread, start), simulation.end - start, MADV_NOHUGEPAGE);
    uint64_t *index = simulation_part(thread, simulation.data_index);
    for (uint32_t entry = 0; entry < simulation.data_index_size; entry++)
        index[entry] = DATA_INDEX_EMPTY;
    if (counts_events(ENGINE_BRANCH_EVENTS)) {
        enum { SURE_OF_NOT_TAKEN = 3 << 8 };
        uint16_t *pairs = simulation_part(thread, simulation.doubts);
        for (size_t pair = 0; pair < (size_t)PREDICTOR_ADDRESSES * PREDICTOR_HISTORIES / 2; pair++)
            pairs[pair] = SURE_OF_NOT_TAKEN;
    }
}

uint32_t simulation_code_line(uintptr_t address) {
    static struct map numbers;
    uintptr_t line = address & -(uintptr_t)run_settings.caches[ENGINE_I1].line;
    uint32_t number = map_get(&numbers, line);
    if (number)
        return number;
    if (numbers.count + 1 == most_code_lines())
        engine_fail_full("lines of code");
    map_set(&numbers, line, numbers.count + 1);
    return numbers.count;
}
